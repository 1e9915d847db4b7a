import { listAt, textAt, type Json, type JsonObject } from '../json';

// A secret's key is its path, then @ and the address that it is sent to, if its section has one.

/** The lists whose items hold secrets, each with the key that names an item. */
const lists = { datasources: 'uid', mcp_servers: 'name', 'alerts.receivers': 'name' };

/** The address of each section that sends secrets to one, by the start of their paths. */
function addressesOf(json: JsonObject): Array<[string, string]> {
  const items = Object.entries(lists).flatMap(([list, id]) =>
    listAt(json, list).map((item): [string, string] => [`${list}.${textAt(item, id)}.`, textAt(item, 'url')]),
  );
  const models = ['model.', 'fallback_model.'].map((start): [string, string] => [
    start,
    textAt(json, `${start}base_url`),
  ]);
  return [...models, ...items];
}

export const pathOfKey = (key: string) => key.replace(/@.*/s, '');

/** The key of the secret at path, or nothing if the item that it belongs to is no longer listed. */
export function keyOf(json: JsonObject, path: string): string | undefined {
  const [, address] = addressesOf(json).find(([start]) => path.startsWith(start)) ?? [];
  if (address === undefined && Object.keys(lists).some((list) => path.startsWith(`${list}.`))) return undefined;
  return address ? `${path}@${address}` : path;
}

/** Whether a key is of another address, or of an item that is gone. One of a section unknown here never is. */
function isStale(json: JsonObject, key: string): boolean {
  const current = keyOf(json, pathOfKey(key));
  return current === undefined || (current !== key && addressesOf(json).some(([start]) => key.startsWith(start)));
}

/**
 * What to send as secureJsonData along with `json`. Grafana cannot remove a key, so stale ones are emptied.
 * A typed secret is bound to the address that was `shown`, even if a colleague has saved another since.
 */
export function secureChanges(shown: JsonObject, json: JsonObject, set: string[], typed: Record<string, string>) {
  const changes = Object.fromEntries(set.filter((key) => isStale(json, key)).map((key) => [key, '']));
  for (const [path, secret] of Object.entries(typed)) {
    const key = keyOf(shown, path);
    if (key && (secret || set.includes(key))) changes[key] = secret;
  }
  return changes;
}

/** A saved secret that a save would erase, and where it is to be entered again. */
interface Lost {
  path: string;
  again: string;
}

/** The secrets that a change of address or of name would erase, unless they were entered again or cleared. */
export function lostSecrets(saved: JsonObject, json: JsonObject, set: string[], typed: Record<string, string>): Lost[] {
  return set
    .filter((key) => isStale(json, key))
    .map(pathOfKey)
    .flatMap((path) => {
      const again = keyOf(json, path) === undefined ? renamed(saved, json, path) : path;
      const settled =
        again === undefined || typed[path] === '' || typed[again] || set.includes(keyOf(json, again) ?? '');
      return settled ? [] : [{ path, again }];
    });
}

/** Where a secret belongs if its item has a new name. Without a new item in its list, it was removed. */
function renamed(saved: JsonObject, json: JsonObject, path: string): string | undefined {
  for (const [list, id] of Object.entries(lists)) {
    const [before, now] = [listAt(saved, list), listAt(json, list)];
    const ownerOf = (item: Json) => `${list}.${textAt(item, id)}.`;
    const index = before.findIndex((item) => path.startsWith(ownerOf(item)));
    const old = before[index];
    if (old === undefined) continue;
    const added = now.filter((item) => !before.some((known) => ownerOf(known) === ownerOf(item)));
    const successor =
      added.find((item) => textAt(item, 'url') !== '' && textAt(item, 'url') === textAt(old, 'url')) ??
      added.find((item) => item === now[index]) ??
      added[0];
    return successor === undefined ? undefined : ownerOf(successor) + path.slice(ownerOf(old).length);
  }
  return undefined;
}
