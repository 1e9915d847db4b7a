import { host } from '#host';
import { useEffect } from 'react';
import type { Location } from '../host/host';
import { useLocation } from '../routes';

// An open pane is an entry in the browser's history, at the page's own address, so that Back closes it.

/** The list of conversations, or the id of a piece of evidence. */
type Pane = 'list' | (string & {});

interface PaneState {
  pane: Pane;
  /** The key of the entry that it was opened from. */
  over?: string;
}

function stateOf({ state }: Location): PaneState | undefined {
  return typeof state === 'object' && state !== null && 'pane' in state ? (state as PaneState) : undefined;
}

/** Tells one visit to a page from the next. Opening a pane is not a new visit. */
export function visitOf(location: Location): string | undefined {
  const state = stateOf(location);
  return state ? state.over : location.key;
}

let opener: HTMLElement | undefined;
let closing: Location | undefined;

export function openPane(pane: Pane, from: HTMLElement): void {
  const location = host.history.location();
  const state: PaneState = { pane, over: visitOf(location) };
  opener = from;
  host.history[stateOf(location) ? 'replace' : 'push'](location.pathname + location.search, state);
}

export function closePane(): void {
  const location = host.history.location();
  // Going back takes a moment, and a second step would leave the page.
  if (!stateOf(location) || location === closing) return;
  closing = location;
  history.back();
}

/** The open pane. When it closes, the focus returns to what opened it. */
export function usePane(): Pane | undefined {
  const pane = stateOf(useLocation())?.pane;
  useEffect(() => {
    if (pane) return;
    opener?.focus();
    opener = undefined;
  }, [pane]);
  return pane;
}
