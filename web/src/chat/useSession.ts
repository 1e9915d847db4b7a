import { host } from '#host';
import { useEffect, useState, useSyncExternalStore } from 'react';
import { paths, useLocation } from '../routes';
import { Session, type Source } from './session';
import { visitOf } from './usePane';

/** The session for a route, and a key that changes with it. A new conversation keeps both when it gets its address. */
export function useSession(source: Source, id?: string) {
  const visit = visitOf(useLocation());
  const [held, setHeld] = useState(() => ({ session: new Session(source, id), visit, key: 0 }));
  const { session, key } = held;
  if (session.source !== source || (id ? session.id !== id : held.visit !== visit)) {
    setHeld({ session: new Session(source, id), visit, key: key + 1 });
  }

  useEffect(() => {
    void session.open();
    return () => session.close();
  }, [session]);

  const state = useSyncExternalStore(session.subscribe, session.getState);
  const stored = state.about?.id;
  useEffect(() => {
    if (stored && !id) host.history.replace(paths.conversation(stored));
  }, [stored, id]);

  return { session, state, key };
}
