import { useEffect, useRef, useState } from 'react';
import { useLocation, type Prefill } from '../routes';
import { readPrefill } from './prefill';
import { recall, remember } from './tabStorage';

/** What is not sent yet. Without a context of its own, it has that of the last turn. */
type Draft = Prefill & { question: string };

function read(search: string): Draft {
  const { question, context } = readPrefill(search);
  return { question, context: new URLSearchParams(search).has('context') ? context : undefined };
}

function write({ question, context }: Draft): string {
  return new URLSearchParams({ q: question, ...(context && { context: JSON.stringify(context) }) }).toString();
}

/** A conversation's draft, which outlasts a reload. A new conversation starts from its link. */
export function useDraft(conversation?: string) {
  const { search } = useLocation();
  const name = `draft.${conversation ?? search}`;
  const [draft, setDraft] = useState(() => read(recall(name) ?? search));
  const keptAs = useRef(name);
  useEffect(() => {
    remember(keptAs.current); // a new conversation gets its id
    keptAs.current = name;
    if (draft.question || draft.context) remember(name, write(draft));
  }, [name, draft]);
  return [draft, setDraft] as const;
}
