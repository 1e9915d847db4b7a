import { expect, type Page } from '@playwright/test';
import { setTimeout as pause } from 'node:timers/promises';
import { ask, chat, lastTurn, question, routes, signIn, test } from './fixtures';
import type { Model } from './model';

// Prints the figures of docs/measurements.md. It demands nothing of them, since they depend on the machine.

const turns = 100;
const diagnosisEvery = 5;
const wordsPerSecond = 50;
const paragraph = `${'The **media** service waits for a `connection` to its store. '.repeat(5)}[E1]\n\n`;
const words = paragraph.repeat(10).split(/(?<= )/);

async function play(model: Model, diagnoses: boolean) {
  const call = await model.next();
  if (diagnoses) call.callTool('diagnose', { from: '09:50', to: '10:05' });
  else call.callTool('query_metrics', { metric: 'rpc_server_duration_milliseconds' });
  (await model.next()).answer(paragraph.repeat(3));
}

/** Fills a conversation through the API, and returns its id. */
async function converse(page: Page, site: string, model: Model): Promise<string> {
  let id: string | undefined;
  for (let turn = 0; turn < turns; turn++) {
    const data = { question, conversation_id: id };
    const [events] = await Promise.all([
      page.request.post(`${site}${routes}/chat`, { data, failOnStatusCode: true }),
      play(model, turn % diagnosisEvery === 0),
    ]);
    id = /"conversation_id":"(\w+)"/.exec(await events.text())?.[1];
  }
  return id ?? '';
}

/** Starts to record the time between frames. */
function watchFrames(page: Page) {
  return page.evaluateHandle(() => {
    const watch = { gaps: [] as number[], on: true };
    const after = (last?: number) => (now: number) => {
      if (last) watch.gaps.push(now - last);
      if (watch.on) requestAnimationFrame(after(now));
    };
    requestAnimationFrame(after());
    return watch;
  });
}

/** Streams one answer into the open conversation. */
async function stream(page: Page, model: Model) {
  const browser = await page.context().newCDPSession(page);
  // The thread's own clock leaves out the time that other programs take.
  await browser.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busySeconds = async () =>
    (await browser.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN;

  await ask(page, 'Go on');
  const reply = await model.afterLooking();
  const watch = await watchFrames(page);
  const [busyBefore, start] = [await busySeconds(), performance.now()];
  for (const word of words) {
    reply.write(word);
    await pause(1000 / wordsPerSecond);
  }
  const busy = ((await busySeconds()) - busyBefore) / ((performance.now() - start) / 1000);
  const gaps = await watch.evaluate((frames) => Object.assign(frames, { on: false }).gaps.sort((a, b) => a - b));
  reply.answer('');
  await expect(page.locator('article').last()).toHaveAttribute('aria-busy', 'false');

  const gap = (rank: number) => Math.round(gaps[Math.floor(rank * (gaps.length - 1))] ?? NaN);
  return { 'main thread %': Math.round(100 * busy), 'median ms': gap(0.5), 'p95 ms': gap(0.95), 'longest ms': gap(1) };
}

test('streams into a new conversation, and into one of 200 messages', async ({ page, serve, model, redis }) => {
  test.setTimeout(1_200_000);
  // With one round, no answer is sent back for repair.
  const config = { storage: { redis_url: redis.url }, limits: { requests_per_minute: 1000, max_rounds: 1 } };
  const site = await serve({ model, config });
  await signIn(page, site, 'editor');
  const id = await converse(page, site, model);

  await page.goto(site + chat);
  const fresh = await stream(page, model);

  await page.goto(`${site}${chat}/${id}`);
  await expect(lastTurn(page)).toBeVisible();
  const opened = await stream(page, model);

  const earlier = page.getByText(/^Show earlier questions/);
  while (await earlier.isVisible()) await earlier.click();
  await expect(page.locator('article')).toHaveCount(turns + 1);
  console.table({ fresh, opened, unfolded: await stream(page, model) });
});
