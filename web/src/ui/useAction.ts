import { useEffect, useRef, useState } from 'react';
import { describeError } from '../api/error';

/** A control loses the focus when it is disabled. Gives it back, or to a neighbour if it stays disabled. */
function restoreFocus(trigger: HTMLElement) {
  if (!document.activeElement?.matches('body, :disabled')) return;
  const neighbour = (trigger.closest('form') ?? trigger.parentElement)?.querySelector<HTMLElement>(':enabled');
  (trigger.matches(':disabled') ? neighbour : trigger)?.focus({ preventScroll: true });
}

/** Runs what a click asks for, and keeps whether it is under way and why it failed. */
export function useAction(describe = describeError) {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const trigger = useRef<Element | null>(null);
  useEffect(() => {
    if (!state.busy && trigger.current instanceof HTMLElement) restoreFocus(trigger.current);
  }, [state]);
  const run = (action: () => Promise<unknown>) => {
    // A finger has no use for the focus, and a focused field would raise the keyboard.
    trigger.current = document.querySelector(':focus-visible');
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error: describe(error) }),
    );
  };
  return { ...state, run };
}
