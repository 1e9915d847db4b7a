import { useEffect, useState } from 'react';

// Unsaved edits outlast a visit to another tab or page of Grafana. They stay in memory, since they may hold secrets.
const kept = new Map<string, unknown>();

addEventListener('beforeunload', (event) => {
  if (kept.size > 0) event.preventDefault();
});

/** State that comes back under its name for as long as it is unsaved. */
export function useKept<T>(name: string, first: T, isUnsaved: (value: T) => boolean) {
  const [value, setValue] = useState(() => (kept.get(name) as T | undefined) ?? first);
  const unsaved = isUnsaved(value);
  useEffect(() => {
    if (unsaved) kept.set(name, value);
    else kept.delete(name);
  }, [name, value, unsaved]);
  return [value, setValue, unsaved] as const;
}
