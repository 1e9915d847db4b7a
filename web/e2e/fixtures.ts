import { AxeBuilder } from '@axe-core/playwright';
import { test as base, expect, type Page } from '@playwright/test';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Model } from './model';
import { freePort, listen, Redis, start, startServer, type Program } from './servers';

/** With SRELENS_HOST=serve, the tests run on srelens serve, and the preview host is only its Grafana and its model. */
export const underServe = process.env.SRELENS_HOST === 'serve';
export const pages = underServe ? '' : '/a/srelens-app';
export const chat = `${pages}/chat`;
export const routes = underServe ? '/api/v1' : '/api/plugins/srelens-app/resources/v1';
export const question = 'Why did errors spike between 09:50 and 10:05?';

interface Setup {
  /** Takes the place of the preview's scripted model. */
  model?: Model;
  subPath?: string;
  /** The plugin's first settings. */
  config?: object;
}

interface Fixtures {
  folder: string;
  model: Model;
  redis: Redis;
  /** A server that is not Grafana, and the paths asked of it. */
  bystander: { url: string; asked: string[] };
  /** Starts the preview host with the real plugin binary, and returns Grafana's root. */
  serve: (setup?: Setup) => Promise<string>;
}

/* eslint-disable no-empty-pattern -- Playwright reads a fixture's needs from this pattern */
export const test = base.extend<Fixtures>({
  page: async ({ page }, provide) => {
    const thrown: Error[] = [];
    page.on('pageerror', (error) => thrown.push(error));
    await provide(page);
    expect(thrown).toEqual([]);
  },
  folder: async ({}, provide) => {
    const folder = await mkdtemp(path.join(tmpdir(), 'srelens-e2e-'));
    await provide(folder);
    await rm(folder, { recursive: true });
  },
  model: async ({}, provide) => {
    const model = new Model();
    await model.start();
    await provide(model);
    model.stop();
  },
  redis: async ({ folder }, provide) => {
    const redis = new Redis(folder);
    await redis.start();
    await provide(redis);
    await redis.stop();
  },
  bystander: async ({}, provide) => {
    const asked: string[] = [];
    const server = createServer((request, response) => {
      asked.push(request.url ?? '');
      response.writeHead(404).end();
    });
    await provide({ url: `http://127.0.0.1:${await listen(server)}`, asked });
    server.close().closeAllConnections();
  },
  serve: async ({ folder, context }, provide, info) => {
    let host: Program | undefined;
    let server: Program | undefined;
    await provide(async ({ model, subPath = '', config } = {}) => {
      const file = path.join(folder, 'config.json');
      const settings = { model: model && { base_url: model.url, name: 'test' }, ...config };
      await writeFile(file, JSON.stringify(underServe ? {} : settings));
      const flags = [`--config=${file}`, `--sub-path=${subPath}`, `--scripted-model=${String(!model)}`];
      host = await start('bin/preview', ['--listen=127.0.0.1:0', ...flags], /http:\S+(?=\/a\/srelens-app\/chat\n)/);
      if (!underServe) return host.ready;

      const port = await freePort();
      const site = `http://127.0.0.1:${port}${subPath}`;
      const proxy = { user_header: 'X-User', groups_header: 'X-User', addresses: ['127.0.0.1'] };
      const own = {
        server: { url: site, proxy, roles: { Admin: ['admin'], Editor: ['editor'], Viewer: ['viewer'] } },
        grafana: { url: host.ready, token: 'alerts', min_role: 'Viewer' },
        datasources: [{ uid: 'demo', type: 'demo' }],
        storage: { path: 'srelens.db' },
        ...settings,
        model: settings.model ?? { base_url: `${host.ready}/scripted/v1`, name: 'scripted' },
      };
      await writeFile(file, JSON.stringify(own));
      server = await startServer(port, file, /Sign in at/);
      await context.setExtraHTTPHeaders({ 'X-User': 'admin' });
      return site;
    });
    await server?.stop();
    await host?.stop();
    if (info.status !== info.expectedStatus) await info.attach('log', { body: (server ?? host)?.output() ?? '' });
  },
});

export const button = (within: Pick<Page, 'getByRole'>, name: string) =>
  within.getByRole('button', { name, exact: true });
export const textbox = (within: Pick<Page, 'getByRole'>, name: string) => within.getByRole('textbox', { name });
export const lastTurn = (page: Page) => page.getByRole('article').last();

export async function signIn(page: Page, site: string, user: 'admin' | 'editor' | 'viewer') {
  if (underServe) await page.context().setExtraHTTPHeaders({ 'X-User': user });
  else await page.context().addCookies([{ name: 'preview_user', value: user, url: new URL(site).origin }]);
}

/** The headers of a sender of alerts. */
export async function alertSender(page: Page, site: string): Promise<Record<string, string>> {
  if (!underServe) return { Authorization: 'Bearer alerts' };
  const request = { headers: { 'X-User': 'admin' }, data: { name: 'alerts', role: 'Alerts' } };
  const { token } = (await (await page.request.post(`${site}${routes}/admin/tokens`, request)).json()) as {
    token: string;
  };
  return { Authorization: `Bearer ${token}`, 'X-User': '' };
}

export async function ask(page: Page, text: string) {
  await textbox(page, 'Question').fill(text);
  await button(page, 'Send').click();
}

/** Waits until the page has this many turns, the last of them finished, and returns that one. */
export async function finished(page: Page, turns = 1) {
  await expect(page.getByRole('article')).toHaveCount(turns);
  await expect(lastTurn(page)).toHaveAttribute('aria-busy', 'false');
  return lastTurn(page);
}

/** Demands that axe finds nothing serious or critical, in either theme. */
export async function expectAccessible(page: Page) {
  for (const theme of ['this theme', 'the other theme']) {
    // The legacy mode spares a page for each run. It differs only for frames, and there are none.
    const { violations } = await new AxeBuilder({ page })
      .options({ resultTypes: ['violations'] })
      .setLegacyMode()
      .analyze();
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary = '' }) => `${id}: ${html} ${failureSummary}`));
    expect.soft(serious, `in ${theme}`).toEqual([]);
    // Not a real click, which an open dialog would take.
    await page.getByLabel('Switch theme').dispatchEvent('click');
    await page.waitForFunction(() =>
      document.getAnimations().every((animation) => !(animation instanceof CSSTransition)),
    );
  }
}
