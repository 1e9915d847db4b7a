import { userHasPermission } from '@grafana/data';
import { config, getBackendSrv, locationService, PluginPage } from '@grafana/runtime';
import { pluginId, type Host, type Location } from './host';

const href = (path: string) => config.appSubUrl + path;

function entry(path: string, state?: object) {
  const { pathname, search } = new URL(path, location.origin);
  return { pathname, search, state };
}

export const host: Host = {
  href,
  paths: {
    pages: `/a/${pluginId}`,
    api: `/api/plugins/${pluginId}/resources/v1`,
    configuration: `/plugins/${pluginId}`,
    logo: `/public/plugins/${pluginId}/img/logo.svg`,
  },
  history: {
    location: () => locationService.getLocation() as Location,
    subscribe: (changed) => {
      const subscription = locationService.getLocationObservable().subscribe(changed);
      return () => subscription.unsubscribe();
    },
    push: (path, state) => locationService.push(entry(path, state)),
    replace: (path, state) => locationService.replace(entry(path, state)),
  },
  Page: (props) => <PluginPage {...props} />,
  user: () => {
    const { user } = config.bootData;
    const mayExplore = userHasPermission('datasources:explore', user);
    return { key: `${user.orgId}.${user.login}`, timezone: user.timezone, mayExplore };
  },
  // Another tab may have switched the session to another org.
  headers: () => ({ 'X-Grafana-Org-Id': String(config.bootData.user.orgId) }),
  // A session's token lapses while a laptop sleeps. Any call through Grafana's own client renews it.
  renewSession: () => getBackendSrv().get('/api/login/ping', undefined, undefined, { showErrorAlert: false }),
  inGrafana: true,
  grafanaLink: href,
};
