import { expect } from '@playwright/test';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ask, button, chat, expectAccessible, finished, signIn, test, textbox } from './fixtures';
import { freePort, startServer } from './servers';

test('srelens serve leads from its printed link to a diagnosis, under a sub-path @serve', async ({ page, folder }) => {
  const port = await freePort();
  const site = `http://127.0.0.1:${port}/sre`;
  const file = path.join(folder, 'srelens.json');
  const datasources = [{ uid: 'demo', type: 'demo' }];
  await writeFile(file, JSON.stringify({ datasources, server: { url: site }, storage: { path: 'srelens.db' } }));
  const server = await startServer(port, file, /http\S+token=\w+\n/);
  // What the content policy blocks, and what is not found, shows only here.
  const complaints: string[] = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  try {
    await page.goto(server.ready.trim());
    await expect(page).toHaveURL(`${site}/chat`);
    await expect(page.getByText('this data is synthetic')).toBeVisible();
    await button(page, 'Investigate').click();
    await expect(await finished(page)).toContainText('media');
    await page.reload();
    await (await finished(page)).getByRole('button', { name: /E1\b/ }).first().click();
    await expectAccessible(page);

    await page.getByRole('link', { name: 'Tokens' }).click();
    await textbox(page, 'Name').fill('alertmanager');
    await button(page, 'Make token').click();
    await expect(page.getByText(/^srelens_\d+_/)).toBeVisible();
    await button(page, 'Revoke alertmanager').click();
    await button(page.getByRole('dialog'), 'Revoke').click();
    await expect(page.getByText('There are no tokens.')).toBeVisible();
    await page.getByRole('link', { name: 'Set-up' }).click();
    await expect(page.getByText('uid: demo')).toBeVisible();
    expect(complaints).toEqual([]);

    await button(page, 'Sign out').click();
    await expect(page.getByRole('heading', { name: 'Sign in to SRELens' })).toBeVisible();
  } finally {
    await server.stop();
  }
});

test('offers a proposal as a download @serve', async ({ page, serve }) => {
  await page.goto((await serve()) + chat);
  const change = { action: 'update', dashboard: 'media', panels: [{ id: 2, title: 'New title' }] };
  await ask(page, `call propose_grafana_dashboard ${JSON.stringify(change)}`);
  const card = (await finished(page)).getByRole('group', { name: 'Change dashboard: Media service' });
  await expect(button(card, 'Apply')).toHaveCount(0);
  await expect(card.getByRole('link', { name: 'Open dashboard' })).toHaveAttribute('href', /^http:.*\/d\/media$/);
  const download = page.waitForEvent('download');
  await button(card, 'Download').click();
  const text = await readFile(await (await download).path(), 'utf8');
  expect(JSON.parse(text)).toMatchObject({ uid: 'media', title: 'Media service' });
  expect(text).toContain('New title');
});

test('limits one user, keeps a team’s context, and pauses everyone @serve', async ({ page, serve, model }) => {
  const site = await serve({ model });
  await page.goto(`${site}/admin/teams`);
  const team = page.getByRole('group', { name: 'viewer' });
  await textbox(team, 'viewer').fill('We own the gateway, says the team.');
  await button(team, 'Save').click();
  await expect(team.getByText('Saved', { exact: true })).toBeVisible();

  await signIn(page, site, 'viewer');
  await page.goto(site + chat);
  await expect(page.getByRole('link', { name: 'Usage' })).toHaveCount(0);
  await ask(page, 'Hello');
  const reply = await model.afterLooking();
  expect(reply.request.body).toContain('says the team');
  reply.answer('Hello.');
  await finished(page);

  await signIn(page, site, 'admin');
  await page.goto(`${site}/admin/usage`);
  await button(page, 'Limits of viewer').click();
  await page.getByLabel('Tokens a day').fill('5000');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('row', { name: /^viewer/ })).toContainText('5K a day');
  await page.getByRole('link', { name: 'Set-up' }).click();
  await button(page, 'Pause').click();
  await expect(button(page, 'Resume')).toBeVisible();

  await signIn(page, site, 'viewer');
  await page.goto(site + chat);
  await expect(page.getByText('of 5K tokens left today')).toBeVisible();
  await expect(page.getByText('An administrator has paused SRELens', { exact: true })).toBeVisible();
});

test('waits for a Redis that it has never read, unless an administrator resumes @serve', async ({
  page,
  serve,
  redis,
}) => {
  await redis.stop();
  await page.goto((await serve({ config: { storage: { redis_url: redis.url } } })) + chat);
  await expect(page.getByText('SRELens cannot tell whether it is paused.')).toBeVisible();
  await page.getByRole('link', { name: 'Set-up' }).click();
  await button(page, 'Resume').click();
  await expect(button(page, 'Pause')).toBeVisible();
  await page.getByRole('link', { name: 'Chat', exact: true }).click();
  await expect(page.getByText('You can still ask, but without history')).toBeVisible();
});
