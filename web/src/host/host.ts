import type { PluginPageProps } from '@grafana/runtime';
import type { ReactNode } from 'react';

export const pluginId = 'srelens-app';

export interface Location {
  pathname: string;
  search: string;
  /** Differs for each entry in the history, even of one address. */
  key?: string;
  state?: unknown;
}

/** All that the pages need of Grafana or of `srelens serve`. Each build resolves `#host` to one of the two. */
export interface Host {
  /** Puts the host's sub-path before a path from its root, as all paths here are. */
  href: (path: string) => string;
  paths: { pages: string; api: string; configuration: string; logo: string };
  history: {
    location: () => Location;
    subscribe: (changed: () => void) => () => void;
    push: (path: string, state?: object) => void;
    replace: (path: string, state?: object) => void;
  };
  /** The frame around a page. */
  Page: (props: PluginPageProps) => ReactNode;

  /** `key` differs between users. Without a `timezone`, the browser's holds. */
  user: () => { key: string; timezone?: string; mayExplore: boolean };
  /** Sent with every request. */
  headers: () => Record<string, string>;
  /** Rejects if the user has to sign in again. */
  renewSession: () => Promise<unknown>;

  /** Whether the page can call Grafana's own API with the user's rights. */
  inGrafana: boolean;
  /** The address of one of Grafana's pages, if there is a Grafana. */
  grafanaLink: (path: string) => string | undefined;
}
