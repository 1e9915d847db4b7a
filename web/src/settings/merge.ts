import { isObject, same, textAt, type Json, type JsonObject } from '../json';

type Value = Json | undefined;

/** What names an item of a list: a datasource's uid, a gateway's name, or a text itself. */
const idOf = (item: Json) => (isObject(item) ? textAt(item, 'uid') || textAt(item, 'name') : JSON.stringify(item));

const byId = (list: Json[]) => new Map(list.map((item) => [idOf(item), item]));

const isNamed = (list: Value): list is Json[] => Array.isArray(list) && byId(list).size === list.length;

/**
 * Makes the changes between `base` and `edited` in `latest`, so that what others saved meanwhile stays.
 * Where both changed one value, `edited` wins, and its path is among the conflicts.
 */
export function merge(base: JsonObject, edited: JsonObject, latest: JsonObject) {
  const conflicts: string[] = [];
  const at = (path: string[], before: Value, mine: Value, theirs: Value, isItem = false): Value => {
    if (same(before, mine)) return theirs;
    if (same(before, theirs) || same(mine, theirs)) return mine;
    // A section that is gone has only been emptied, but an item that is gone has been removed.
    const orEmpty = (empty: Json) => [before ?? empty, ...[mine, theirs].map((v) => (isItem ? v : (v ?? empty)))];
    const objects = orEmpty({});
    if (objects.every(isObject)) {
      const [b = {}, m = {}, t = {}] = objects;
      const entries = Object.keys({ ...t, ...m }).map(
        (key) => [key, at([...path, key], b[key], m[key], t[key])] as const,
      );
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined && !same(value, {})));
    }
    const lists = orEmpty([]);
    if (lists.every(isNamed)) {
      const [b, m, t] = lists.map(byId);
      const ids = new Set([...(m?.keys() ?? []), ...(t?.keys() ?? [])]);
      const items = [...ids].map((id) => at([...path, id], b?.get(id), m?.get(id), t?.get(id), true));
      return items.filter((item) => item !== undefined);
    }
    conflicts.push(path.join('.'));
    return mine;
  };
  return { json: at([], base, edited, latest) as JsonObject, conflicts };
}
