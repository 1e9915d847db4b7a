import { expect } from '@playwright/test';
import { ask, button, chat, expectAccessible, finished, lastTurn, routes, signIn, test, textbox } from './fixtures';

test('keeps hostile Markdown inert, while it streams and once stored', async ({ page, serve, model, bystander }) => {
  // The answer after the last round is not sent back for repair.
  const site = await serve({ model, config: { limits: { max_rounds: 1 } } });
  const outside = bystander.url;
  const hostile = [
    '<script>document.title = "run"</script>',
    `<img src="${outside}/tag" onerror="document.title = 'run'">`,
    `<iframe src="${outside}/frame"></iframe> <link rel="prefetch" href="${outside}/link">`,
    `<style>@import "${outside}/style";</style> <meta http-equiv="refresh" content="0;url=${outside}/meta">`,
    `![inline](${outside}/image) ![reference][pixel] ![relative](/api/leak)`,
    `[pixel]: ${outside}/reference`,
    '[script](javascript:document.title="run") [data](data:text/html,hello) [relative](/logout)',
    `[your Grafana](${outside}/login) The end.`,
  ].join('\n\n');
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  const expectInert = async () => {
    const turn = lastTurn(page);
    await expect(turn).toContainText('The end.');
    await expect(turn).toContainText('<script>');
    await expect(turn.locator('script, img, iframe, link, style, meta')).toHaveCount(0);
    await expect(turn.locator(`a:not([href^="${outside}/"])`)).toHaveCount(0);
    expect(await page.title()).not.toBe('run');
  };

  await page.goto(site + chat);
  await ask(page, `<img src="${outside}/question">`);
  const reply = await model.afterLooking();
  reply.write(`${hostile}\n\n`);
  await expectInert();
  await expect(lastTurn(page).getByRole('link', { name: 'your Grafana' })).toHaveText(
    `your Grafana (${new URL(outside).host})`,
  );
  reply.answer('');
  await finished(page);
  await page.reload();
  await expectInert();
  expect(requests.filter((url) => !url.startsWith(`${site}/`) || url.includes('leak'))).toEqual([]);
  expect(bystander.asked).toEqual([]);
});

test('changes a dashboard only on Apply, and never over a newer version @plugin', async ({ page, serve }) => {
  const site = await serve();
  await signIn(page, site, 'editor');
  const dashboard = async () => (await page.request.get(`${site}/api/dashboards/uid/media`)).text();
  const retitle = (title: string) =>
    `call propose_grafana_dashboard ${JSON.stringify({ action: 'update', dashboard: 'media', panels: [{ id: 2, title }] })}`;
  await page.goto(site + chat);
  await ask(page, retitle('First title'));
  await finished(page);
  await ask(page, retitle('Second title'));
  await finished(page, 2);
  const cards = page.getByRole('group', { name: 'Change dashboard: Media service' });
  await expect(cards.last().getByRole('insertion')).toContainText('Second title');
  expect(await dashboard()).not.toContain('Second title');

  await button(cards.last(), 'Apply').click();
  await expect(cards.last()).toContainText('Applied');
  await button(cards.first(), 'Apply').click();
  await expect(cards.first()).toContainText('Nothing was overwritten');
  expect(await dashboard()).toContain('Second title');
  await expectAccessible(page);
});

test('keeps a proposal true across tabs, a deletion and a lost record @plugin', async ({ page, serve }) => {
  const site = await serve();
  const dashboard = (uid: string) => `${site}/api/dashboards/uid/${uid}`;
  const propose = async (uid: string, turns: number) => {
    await ask(page, `call propose_grafana_dashboard {"action": "update", "dashboard": "${uid}", "title": "Renamed"}`);
    return finished(page, turns);
  };
  await page.goto(site + chat);
  let turn = await propose('media', 1);
  const id = new URL(page.url()).pathname.split('/').at(-1) ?? '';
  const stored = await page.request.get(`${site}${routes}/conversations/${id}`);
  const [first] = ((await stored.json()) as { turns: Array<{ id: string; steps: Array<{ id: string }> }> }).turns;
  await page.request.put(`${stored.url()}/turns/${first?.id ?? ''}/proposals/${first?.steps[0]?.id ?? ''}`, {
    data: { state: 'discarded' },
  });
  await button(turn, 'Apply').click();
  await expect(turn).toContainText('Discarded');
  expect(await (await page.request.get(dashboard('media'))).text()).not.toContain('Renamed');

  turn = await propose('pools', 2);
  await page.request.delete(dashboard('pools'));
  await button(turn, 'Apply').click();
  await expect(turn).toContainText('The dashboard no longer exists.');
  expect((await page.request.get(dashboard('pools'))).status()).toBe(404);

  turn = await propose('media', 3);
  await page.route('**/proposals/*', (route) =>
    route.request().postData()?.includes('applied') ? route.abort() : route.continue(),
  );
  await button(turn, 'Apply').click();
  await expect(turn).toContainText('Applied');
  await page.reload();
  await expect(await finished(page, 3)).toContainText('Applied');
});

test('deletes a dashboard only once its title is typed @plugin', async ({ page, serve }) => {
  const site = await serve();
  await page.goto(site + chat);
  await ask(page, 'call propose_grafana_dashboard {"action": "delete", "dashboard": "pools"}');
  const turn = await finished(page);
  await textbox(turn, 'title').fill('Connection');
  await expect(button(turn, 'Apply')).toBeDisabled();
  await textbox(turn, 'title').fill('Connection pools');
  await button(turn, 'Apply').click();
  await expect(turn).toContainText('Applied');
  expect((await page.request.get(`${site}/api/dashboards/uid/pools`)).status()).toBe(404);
});

test('gives a Viewer no proposal, and no way to apply that of an Editor @plugin', async ({ page, serve }) => {
  const site = await serve();
  await signIn(page, site, 'editor');
  await page.goto(site + chat);
  await ask(page, 'Propose a dashboard');
  await finished(page);
  // The write itself goes out with a Viewer's rights.
  await page.route('**/proposals/*', async (route) => {
    const response = await route.fetch();
    await signIn(page, site, 'viewer');
    await route.fulfill({ response });
  });
  await button(page, 'Apply').click();
  await expect(page.getByText('You do not have permission to make this change.')).toBeVisible();

  await page.goto(site + chat);
  await ask(page, 'Propose a dashboard');
  await expect((await finished(page)).getByRole('button', { name: /Denied/ })).toBeVisible();
  await expect(button(page, 'Apply')).toHaveCount(0);
  const listed = await (await page.request.get(`${site}/api/search?type=dash-db`)).text();
  expect(listed).toContain('Media service');
  expect(listed).not.toContain('Scripted proposal');
});
