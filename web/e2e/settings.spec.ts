import { expect, type Page } from '@playwright/test';
import { ask, button, chat, expectAccessible, finished, routes, signIn, test, textbox } from './fixtures';

const configuration = '/plugins/srelens-app';

const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

const refusal = (page: Page) => page.getByRole('alert', { name: 'The settings were not saved' });

async function save(within: Pick<Page, 'getByRole'>) {
  await button(within, 'Save').click();
  await expect(within.getByRole('status').filter({ hasText: /^Saved$/ })).toBeVisible();
}

test('saves valid settings only, keeps those it does not show, and never shows a secret @plugin', async ({
  page,
  serve,
  model,
  bystander,
}) => {
  const site = await serve({ model, config: { aliases: { media: ['media-svc'] } } });
  const route = `${site}/api/plugins/srelens-app/settings`;
  const stored = async () =>
    (await (await page.request.get(route)).json()) as { jsonData: object; secureJsonFields: object };
  await page.goto(site + configuration);
  await page.getByLabel('API key').fill('key-of-the-model');
  await button(page, 'Add gateway').click();
  const gateway = page.getByRole('group', { name: 'gateway 1' });
  await textbox(gateway, 'Name').fill('corp');
  await textbox(gateway, 'URL').fill(`${bystander.url}/mcp`);
  await gateway.getByLabel('Token').fill('key-of-the-gateway');
  await button(page, 'Add receiver').click();
  const receiver = page.getByRole('group', { name: 'receiver 1' });
  await textbox(receiver, 'Name').fill('ops');
  await receiver.getByLabel('URL').fill(`${bystander.url}/key-of-the-channel`);
  await textbox(receiver, 'Only alerts with').fill('team=photos');
  await textbox(page, 'Patterns to mask').fill('card \\d{4,}');
  await textbox(page, 'Rounds of tool calls').fill('many');
  await button(page, 'Save').click();
  await expect(refusal(page)).toContainText('limits.max_rounds: expected a whole number');
  await expect(textbox(page, 'Rounds of tool calls')).toBeFocused();
  await expect(section(page, 'Limits')).toContainText('Expected a whole number.');
  const { jsonData: before } = await stored();
  expect(before).not.toHaveProperty('mcp_servers');

  // Another administrator saves meanwhile.
  await page.request.post(route, {
    data: { enabled: true, jsonData: { ...before, limits: { run_tokens: 90_000 } } },
  });
  await textbox(page, 'Rounds of tool calls').fill('5');
  await save(page);
  expect((await stored()).jsonData).toEqual({
    ...before,
    aliases: { media: ['media-svc'] },
    limits: { run_tokens: 90_000, max_rounds: 5 },
    masking: { patterns: ['card \\d{4,}'] },
    mcp_servers: [{ name: 'corp', url: `${bystander.url}/mcp`, min_role: 'Admin' }],
    alerts: { receivers: [{ name: 'ops', type: 'slack', match: { team: 'photos' } }] },
  });
  await expect(page.getByLabel('API key')).toHaveValue('configured');
  expect(JSON.stringify(await stored()) + (await page.content())).not.toContain('key-of-the');

  await button(page, 'Test set-up').click();
  const probe = await model.next();
  expect(probe.request.authorization).toBe('Bearer key-of-the-model');
  probe.refuse(401, 'Incorrect API key');
  const checks = page.getByRole('list', { name: 'Checks' }).getByRole('listitem');
  await expect(checks.filter({ hasText: /^Failedmodel/ })).toContainText(/Fix: \w/);
  await expect(checks.filter({ hasText: /^Failedgateway/ })).toContainText(/Fix: \w/);
  await expect(checks.filter({ hasText: /^OKsettings/ })).toBeVisible();
  await expectAccessible(page);

  await textbox(page, 'Base URL').fill(`${bystander.url}/v1`);
  await expect(section(page, 'Model')).toContainText('The address has changed, so enter it again.');
  await button(page, 'Remove gateway').click();
  await button(page, 'Remove receiver').click();
  await button(page, 'Edit as JSON').click();
  const json = textbox(page, 'All settings');
  await json.fill((await json.inputValue()).replace('media-svc', 'media-v2'));
  await button(page, 'Update the form').click();
  await button(page, 'Save').click();
  await expect(refusal(page)).toHaveText(/^The settings were not savedmodel.api_key: the address has changed[^:]*$/);
  await button(page, 'Save anyway').click();
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();
  expect((await stored()).jsonData).toHaveProperty('aliases.media', ['media-v2']);
  expect((await stored()).secureJsonFields).toEqual({});
});

test('puts the base prompt, conventions, team and personal context before the model @plugin', async ({
  page,
  serve,
  model,
}) => {
  const site = await serve({ model });
  await page.goto(site + configuration);
  const base = textbox(page, 'Base prompt');
  await expect(base).not.toHaveValue('');
  const builtIn = await base.inputValue();
  await base.fill('Be brief, says the base.');

  const conventions = textbox(page, 'Conventions');
  await conventions.fill('- uid: demo\n  tpye: demo');
  await button(page, 'Validate').click();
  await expect(page.getByRole('alert')).toContainText(/line 2: .*did you mean "type"/i);
  await conventions.clear();
  await button(page, 'Detect').click();
  await expect(conventions).toHaveValue(/type: demo/);
  await conventions.fill(`${await conventions.inputValue()}  notes: Skip /healthz, say the conventions.`);
  await save(page);

  await page.getByRole('tab', { name: 'Team context' }).click();
  const team = page.getByRole('group', { name: 'Platform' });
  await textbox(team, 'Platform').fill('We own the gateway, says the team.');
  await save(team);

  await page.getByRole('link', { name: 'Personal context' }).click();
  await textbox(page, 'Personal context').fill('가'.repeat(4001));
  await expect(button(page, 'Save')).toBeDisabled();
  await textbox(page, 'Personal context').fill('한국어로, says the user.');
  await save(page);
  await expectAccessible(page);

  const layers = /says the base.*say the conventions.*says the team.*한국어로, says the user/s;
  await page.getByRole('link', { name: 'Chat', exact: true }).click();
  await ask(page, 'Hello');
  const reply = await model.afterLooking();
  expect(reply.request.body).toMatch(layers);
  reply.answer('Hello.');
  await finished(page);

  await page.getByRole('link', { name: 'Configuration' }).click();
  await button(page, 'The assembled prompt').click();
  await expect(textbox(page, 'As the model gets it')).toHaveValue(layers);
  await button(page, 'Reset to default').click();
  await save(page);
  await expect(base).toHaveValue(builtIn);
});

test('shows usage, limits one user, and pauses everyone @plugin', async ({ page, serve, model }) => {
  const site = await serve({ model });
  await signIn(page, site, 'viewer');
  await page.goto(site + chat);
  await ask(page, 'Hello');
  (await model.afterLooking()).answer('Hello.', 1234);
  await finished(page);

  await signIn(page, site, 'admin');
  await page.goto(`${site}${configuration}?page=usage`);
  const row = page.getByRole('row', { name: /^viewer/ });
  await expect(row.getByRole('cell')).toHaveText(['viewer', '1', '2,234', '200', /2M a day/]);
  await expect(
    page
      .getByRole('row', { name: /^editor/ })
      .getByRole('cell')
      .nth(1),
  ).toHaveText('0');
  await button(row, 'Limits of viewer').click();
  await page.getByLabel('Tokens a day').fill('5000');
  await page.keyboard.press('Enter');
  await expect(row).toContainText('5K a day');
  await expectAccessible(page);
  await page.getByRole('tab', { name: 'Settings' }).click();
  const zone = await textbox(page, 'Time zone').getAttribute('placeholder');
  const { quota } = (await (await page.request.get(`${site}${routes}/me`)).json()) as { quota: { resets_at: string } };
  expect(new Date(quota.resets_at).toLocaleTimeString('en-GB', { timeZone: zone ?? '' })).toBe('00:00:00');
  await button(page, 'Pause').click();
  await expect(button(page, 'Resume')).toBeVisible();

  await signIn(page, site, 'viewer');
  await page.goto(site + chat);
  await expect(page.getByText('of 5K tokens left today')).toBeVisible();
  await expect(page.getByText('An administrator has paused SRELens', { exact: true })).toBeVisible();
});

test('refuses a mistyped secret, carries a pause to Redis, and says what is broken @plugin', async ({
  page,
  serve,
  redis,
}) => {
  const site = await serve();
  await page.goto(site + configuration);
  await button(page, 'Pause').click();
  await page.getByLabel('Redis URL').fill(redis.url.replace('redis://', ''));
  await textbox(page, 'Keep conversations for').fill('30d');
  await textbox(page, 'Tokens a day').fill('0');
  await expect(section(page, 'Limits')).toContainText('0 means the default, 2,000,000.');
  await button(page, 'Save').click();
  await expect(section(page, 'Storage')).toContainText('Expected an address such as redis://host:port.');
  await page.mouse.move(0, 0); // Grafana's own button lacks contrast under the pointer
  await expectAccessible(page);
  await page.getByLabel('Redis URL').fill(redis.url);
  await expect(refusal(page)).toBeHidden();
  await save(page);
  await expect(button(page, 'Resume')).toBeVisible();

  await textbox(page, 'User whose access to test').fill('editor');
  await button(page, 'Test set-up').click();
  await expect(page.getByRole('list', { name: 'Checks' })).toContainText(/Redis.*has read.*editorWith the role Editor/);

  await redis.stop();
  await page.reload();
  await expect(section(page, 'Status')).toContainText(/Storage does not answer.*SRELens is paused/);
  await expect(textbox(page, 'Base prompt')).toHaveValue(/SRELens/);

  const jsonData = { limits: { run_timeout: 'long' } };
  await page.request.post(`${site}/api/plugins/srelens-app/settings`, { data: { enabled: true, jsonData } });
  await page.reload();
  await expect(section(page, 'Status')).toContainText('limits.run_timeout: expected a duration');
  await expect(textbox(page, 'Time for one question')).toHaveAttribute('aria-invalid', 'true');
  await expect(textbox(page, 'Base prompt')).toBeDisabled();
});

test('loses no edit to a tab, to Detect or to a second administrator @plugin', async ({ page, serve, bystander }) => {
  const site = await serve();
  const route = `${site}/api/plugins/srelens-app/settings`;
  const stored = async () =>
    (await (await page.request.get(route)).json()) as { jsonData: object; secureJsonFields: object };
  await page.goto(site + configuration);
  const conventions = textbox(page, 'Conventions');
  await conventions.fill('- {uid: demo, type: demo, notes: Mine.}');
  await textbox(page, 'Rounds of tool calls').fill('5');
  await button(page, 'Detect').click();
  await expect(page.getByText('Review, then save.')).toBeVisible();

  await page.getByRole('tab', { name: 'Team context' }).click();
  const team = page.getByRole('group', { name: 'Platform' });
  await textbox(team, 'Platform').fill('Mine.');
  await page.request.put(`${site}${routes}/admin/teams/2/prompt`, { data: { prompt: 'Theirs.' } });
  await button(team, 'Save').click();
  await expect(textbox(team, 'The text saved meanwhile')).toHaveValue('Theirs.');
  await save(team);

  await page.getByRole('tab', { name: 'Settings' }).click();
  await expect(conventions).toHaveValue(/notes: Mine\./);
  const theirs = { uid: 'theirs', type: 'loki', url: bystander.url };
  const token = `datasources.theirs.token@${bystander.url}`;
  const jsonData = { datasources: [{ uid: 'demo', type: 'demo' }, theirs], limits: { max_rounds: 7 } };
  await page.request.post(route, { data: { enabled: true, jsonData, secureJsonData: { [token]: 'secret' } } });
  await button(page, 'Save').click();
  await expect(refusal(page)).toContainText('limits.max_rounds: another administrator has changed this');
  await button(page, 'Save anyway').click();
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();
  expect(await stored()).toMatchObject({
    jsonData: { datasources: [{ notes: 'Mine.' }, theirs], limits: { max_rounds: 5 } },
    secureJsonFields: { [token]: true },
  });

  await expect(conventions).toHaveValue(/uid: theirs/);
  await conventions.fill((await conventions.inputValue()).replace('theirs', 'renamed'));
  await button(page, 'Save').click();
  await expect(page.getByLabel('Token', { exact: true })).toBeFocused();
  await page.keyboard.type('again');
  await save(page);
  expect((await stored()).secureJsonFields).toEqual({ [token.replace('theirs', 'renamed')]: true });
});

test('keeps the changes of two administrators who save in the same instant @plugin', async ({
  page,
  context,
  serve,
}) => {
  const site = await serve();
  const route = `${site}/api/plugins/srelens-app/settings`;
  const other = await context.newPage();
  await Promise.all([page.goto(site + configuration), other.goto(site + configuration)]);
  await textbox(page, 'Rounds of tool calls').fill('5');
  await textbox(other, 'Requests a minute').fill('7');
  // The first write stays on its way until the second page has been told to wait.
  const toldToWait = other.waitForResponse((response) => response.status() === 409);
  await page.route(route, async (held) => {
    if (held.request().method() === 'POST') {
      await button(other, 'Save').click();
      await toldToWait;
    }
    await held.continue();
  });
  await save(page);
  await expect(other.getByText('Saved', { exact: true })).toBeVisible();
  expect(await (await page.request.get(route)).json()).toMatchObject({
    jsonData: { limits: { max_rounds: 5, requests_per_minute: 7 } },
  });
});
