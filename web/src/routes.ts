import { host } from '#host';
import { useSyncExternalStore } from 'react';
import type { Context } from './api/types';

export { pluginId } from './host/host';

const root = host.paths.pages;

/** What a link puts into the chat page. It is never sent until the user sends it. */
export interface Prefill {
  question?: string;
  context?: Context;
}

/** The app's pages, from the host's root: give them to `navigate`, or through `href` to an anchor. */
export const paths = {
  chat: `${root}/chat`,
  investigations: `${root}/investigations`,
  settings: `${root}/settings`,
  configuration: host.paths.configuration,
  conversation: (id: string) => `${root}/chat/${encodeURIComponent(id)}`,
  investigation: (id: string) => `${root}/investigations/${encodeURIComponent(id)}`,
  shared: (token: string) => `${root}/shared/${encodeURIComponent(token)}`,
  prefilled: ({ question = '', context = {} }: Prefill) =>
    `${root}/chat?${new URLSearchParams({ q: question, context: JSON.stringify(context) }).toString()}`,
};

export const href = host.href;
export const navigate = (path: string) => host.history.push(path);

export function useLocation() {
  return useSyncExternalStore(host.history.subscribe, host.history.location);
}

/** The two segments after the app's root, as in `chat/<id>`. */
export function useRoute(): { page: string; id?: string } {
  const [page = '', id = ''] = useLocation()
    .pathname.slice(root.length + 1)
    .split('/');
  return { page, id: id || undefined };
}
