import type { Host, Location } from '../src/host/host';
import { boot } from './boot';
import { Page } from './Page';

const href = (path: string) => boot.prefix + path;
const listeners = new Set<() => void>();

function read(): Location {
  const entry = history.state as Pick<Location, 'key' | 'state'> | null;
  return { ...entry, pathname: location.pathname.slice(boot.prefix.length), search: location.search };
}

const entryWith = (state?: object) => ({ key: String(Math.random()), state });

let current = read();

function moved() {
  current = read();
  for (const changed of listeners) changed();
}

addEventListener('popstate', moved);

export const host: Host = {
  href,
  paths: { pages: '', api: '/api/v1', configuration: '/admin/setup', logo: '/public/logo.svg' },
  history: {
    location: () => current,
    subscribe: (changed) => {
      listeners.add(changed);
      return () => listeners.delete(changed);
    },
    push: (path, state) => {
      history.pushState(entryWith(state), '', href(path));
      moved();
    },
    replace: (path, state) => {
      history.replaceState(entryWith(state), '', href(path));
      moved();
    },
  },
  Page,
  user: () => ({ key: boot.user, mayExplore: true }),
  headers: () => ({}),
  renewSession: () => Promise.reject(new Error('Only signing in renews a session.')),
  inGrafana: false,
  grafanaLink: (path) => (boot.grafanaUrl ? boot.grafanaUrl + path : undefined),
};
