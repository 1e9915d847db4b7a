import { expect } from '@playwright/test';
import { ask, button, chat, finished, lastTurn, test, textbox } from './fixtures';
import { Cable } from './servers';

test('rejoins a run after a dropped connection and after a reload', async ({ page, serve, model, redis }) => {
  const cable = new Cable();
  try {
    await page.goto(
      (await cable.connect(await serve({ model, config: { storage: { redis_url: redis.url } } }))) + chat,
    );
    await ask(page, 'Count');
    const reply = await model.afterLooking();
    const text = lastTurn(page).getByText(/^One/);
    reply.write('One. ');
    await expect(text).toHaveText('One.');

    cable.cut();
    await expect(page.getByText('Reconnecting…')).toBeVisible();
    reply.write('Two. ');
    cable.mend();
    await expect(text).toHaveText('One. Two.');

    await page.reload();
    await expect(text).toHaveText('One. Two.');
    reply.answer('Three.');
    await finished(page);
    await expect(text).toHaveText('One. Two. Three. E1');
    expect(model.requests).toBe(2);
  } finally {
    cable.close();
  }
});

test('stops a run, keeps what was written and typed, and retries', async ({ page, serve, model }) => {
  await page.goto((await serve({ model })) + chat);
  await ask(page, 'Go on');
  const reply = await model.afterLooking();
  reply.write('So far. ');
  await expect(lastTurn(page)).toContainText('So far.');
  await button(page, 'Stop').click();
  await reply.closed;
  await expect(await finished(page)).toContainText(/Stopped\..*not checked against the evidence.*So far\./);
  await textbox(page, 'Question').fill('Half a quest');
  await page.reload();
  await expect(await finished(page)).toContainText('So far.');
  await expect(textbox(page, 'Question')).toHaveValue('Half a quest');

  await button(page, 'Retry').click();
  (await model.afterLooking()).answer('All of it.');
  await expect(await finished(page, 2)).toContainText('All of it.');
});

test('diagnoses without the model when it is down, and offers Investigate', async ({ page, serve }) => {
  await page.goto((await serve()) + chat);
  await page.getByLabel('From').fill('09:52');
  await page.getByLabel('To', { exact: true }).fill('10:03');
  await ask(page, 'Why, with the model unplugged?');
  const turn = await finished(page);
  await expect(turn).toContainText('09:52 to 10:03 KST');
  await expect(turn).toContainText(/The model is unavailable\.The diagnosis below needed no model\..*CopyMedia/);
  await expect(button(turn, 'Investigate')).toBeVisible();
});

test('has Grafana renew a lapsed session, and sends the question again @plugin', async ({ page, serve, model }) => {
  await page.goto((await serve({ model })) + chat);
  let renewed = false;
  await page.route('**/api/login/ping', (route) => {
    renewed = true;
    return route.fulfill({ json: {} });
  });
  await page.route('**/v1/chat', (route) =>
    renewed ? route.continue() : route.fulfill({ status: 401, json: { message: 'Unauthorized' } }),
  );
  await ask(page, 'Awake again');
  const reply = await model.afterLooking();
  expect(reply.request.body).toContain('Awake again');
  reply.answer('Welcome back.');
  await expect(await finished(page)).toContainText('Welcome back.');
});

test('says when a spent quota resets, keeps the question, and offers Investigate', async ({ page, serve, model }) => {
  // The quota's day must not end during the test.
  const [timezone, midnight] = new Date().getUTCHours() < 18 ? ['UTC', '09:00'] : ['Etc/GMT+12', '21:00'];
  const site = await serve({ model, config: { limits: { daily_tokens: 50_000, timezone } } });
  await page.goto(site + chat);
  await ask(page, 'First');
  (await model.afterLooking()).answer('Costly.', 60_000);
  await finished(page);
  await expect(page.getByText('0 of 50K tokens left today', { exact: true })).toBeVisible();

  const refusal = page.waitForResponse('**/v1/chat');
  await ask(page, 'Second');
  expect((await refusal).status()).toBe(429);
  const notice = page.getByRole('alert', { name: 'You have reached a limit' });
  await expect(notice).toContainText(`It resets at ${midnight}:00 KST`);
  await expect(textbox(page, 'Question')).toHaveValue('Second');

  await button(notice, 'Investigate').click();
  await expect(await finished(page, 2)).toContainText('CopyMedia');
  expect(model.requests).toBe(2);
});

test('answers while Redis is down, says so, and recovers by itself', async ({ page, serve, model, redis }) => {
  await page.clock.install();
  await page.goto((await serve({ model, config: { storage: { redis_url: redis.url } } })) + chat);
  await ask(page, 'Before');
  (await model.afterLooking()).answer('Stored.');
  await finished(page);

  await redis.stop();
  await ask(page, 'During');
  (await model.afterLooking()).answer('Still here.');
  await expect(await finished(page, 2)).toContainText(/Still here\..*This answer is not saved yet\./);
  const banner = page.getByText('Storage is unavailable', { exact: true });
  await expect(banner).toBeVisible();

  await redis.start();
  // Spares the wait between the page's own checks.
  await expect.poll(() => page.clock.fastForward(10_000).then(() => banner.count())).toBe(0);
  await ask(page, 'After');
  const reply = await model.afterLooking();
  expect(reply.request.body).toContain('Stored.');
  reply.answer('Back.');
  await expect(await finished(page, 3)).not.toContainText('not saved');

  const saved = page.getByRole('link', { name: 'Saved as a conversation of its own' });
  await expect.poll(() => page.clock.fastForward(10_000).then(() => saved.count())).toBe(1);
  await saved.click();
  await expect(await finished(page)).toContainText(/During.*Still here\./);
});
