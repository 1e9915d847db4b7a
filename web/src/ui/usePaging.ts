import { useEffect, useState } from 'react';

const limit = 50;
const typingPauseMs = 200;

export type Paging = ReturnType<typeof usePaging>;

/** The search text and the page of a list. `query` is for the backend, and follows the text once typing pauses. */
export function usePaging() {
  const [search, setSearch] = useState('');
  const [{ q, offset }, setQuery] = useState({ q: '', offset: 0 });
  useEffect(() => {
    if (search.trim() === q) return undefined;
    const timer = setTimeout(() => setQuery({ q: search.trim(), offset: 0 }), typingPauseMs);
    return () => clearTimeout(timer);
  }, [search, q]);
  return { query: { q, offset, limit }, search, setSearch, setOffset: (to: number) => setQuery({ q, offset: to }) };
}
