import { host } from '#host';

// Values that outlast a reload. They are kept for each user, until the tab closes.

function keyOf(name: string): string {
  return `srelens.${host.user().key}.${name}`;
}

export function recall(name: string): string | undefined {
  try {
    return sessionStorage.getItem(keyOf(name)) ?? undefined;
  } catch {
    return undefined; // the browser forbids storage
  }
}

/** Without a value, it removes the entry. */
export function remember(name: string, value?: string): void {
  try {
    if (value === undefined) sessionStorage.removeItem(keyOf(name));
    else sessionStorage.setItem(keyOf(name), value);
  } catch {
    // The browser forbids storage, or it is full. The page works without.
  }
}
