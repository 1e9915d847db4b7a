import { expect, type Locator, type Page } from '@playwright/test';
import {
  ask,
  button,
  chat,
  expectAccessible,
  finished,
  lastTurn,
  pages,
  question,
  routes,
  signIn,
  test,
  textbox,
  underServe,
} from './fixtures';

test('finds CopyMedia before the model writes, opens the evidence, and keeps it', async ({
  page,
  serve,
  model,
  redis,
}) => {
  const site = await serve({ model, config: { storage: { redis_url: redis.url } } });
  await page.goto(site + chat);
  await expect(page.getByRole('button', { name: /Media error rate/ })).toBeVisible();
  await expectAccessible(page);

  await ask(page, question);
  (await model.next()).callTool('diagnose', { from: '09:50', to: '10:05' });
  const reply = await model.next();
  const turn = lastTurn(page);
  await expect(turn.getByRole('button', { name: /^1\. ?media CopyMedia .*Cause/ })).toBeVisible();
  await expect(turn).toContainText('09:50 to 10:05 KST');
  await expect(turn.getByRole('listitem').filter({ hasText: /^(Cause|Affected)$/ })).toHaveCount(2);
  await expect(turn).toHaveAttribute('aria-busy', 'true');

  reply.write('CopyMedia began to fail [E1].');
  await expect(turn).toContainText('CopyMedia began to fail');
  const invented = ' Billing lost 87.3% of its orders [E99].';
  reply.answer(invented);
  // It is given one chance to repair the answer, and does not.
  (await model.next()).answer(`CopyMedia began to fail [E1].${invented}`);
  await finished(page);
  await expect(turn.locator('mark')).toContainText('87.3%');

  await page.reload();
  await button(turn, 'Evidence E1').first().click();
  const evidence = page.getByRole('region', { name: 'Evidence E1' });
  await expect(evidence).toContainText('CopyMedia');
  await expect(evidence.locator('canvas')).toBeVisible();
  await expectAccessible(page);

  await button(turn, 'Check again').click();
  await expect(await finished(page, 2)).toContainText('Nothing unusual');
  await expect(lastTurn(page).getByRole('button', { name: /^Weak signs/ })).toHaveAttribute('aria-expanded', 'false');
  expect(model.requests).toBe(3);
});

test('works for a Viewer under a sub-path, at the width of a phone', async ({ page, serve }) => {
  const site = await serve({ subPath: '/grafana' });
  const strays: string[] = [];
  page.on('request', (request) => request.url().startsWith(`${site}/`) || strays.push(request.url()));
  await signIn(page, site, 'viewer');
  await page.setViewportSize({ width: 375, height: 740 });
  await page.goto(site + chat);
  await ask(page, question);
  await expect(await finished(page)).toContainText('CopyMedia');
  await expect(page).toHaveURL(new RegExp(`^${site}${chat}/.+`));

  await page.reload();
  await button(await finished(page), 'Evidence E1')
    .first()
    .click();
  await expect(page.getByRole('region', { name: 'Evidence E1' })).toBeInViewport();
  const links = await page.locator('a[href]').evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href }) => href));
  expect([...strays, ...links.filter((link) => !link.startsWith(`${site}/`))]).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
});

async function tabTo(page: Page, target: Locator, key = 'Tab') {
  await expect(target).toBeVisible();
  for (let presses = 0; presses < 80; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press(key);
  }
  throw new Error(`${key} does not reach ${target.toString()}`);
}

test('can be used by keyboard alone', async ({ page, serve }) => {
  await page.goto((await serve()) + chat);
  await tabTo(page, textbox(page, 'Question'));
  await page.keyboard.type('Why?');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('09:50 to 10:05');
  await page.keyboard.press('Enter');
  const turn = await finished(page);
  expect(await turn.getByRole('heading').first().textContent()).toBe('Why?\n09:50 to 10:05');

  const citation = turn.getByRole('button', { name: /^Evidence E\d+$/ }).last();
  await tabTo(page, citation, 'Shift+Tab');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('region', { name: /^Evidence/ })).toBeFocused();
  await page.keyboard.press('Escape');
  await expect(citation).toBeFocused();

  await tabTo(page, button(turn, 'Check again'));
  await page.keyboard.press('Space');
  await finished(page, 2);
});

test('follows an investigation to a dashboard, by keyboard and at 390 pixels', async ({ page, serve }) => {
  const site = await serve();
  const overview = page.getByRole('region', { name: 'Overview' });
  const press = async (target: Locator, key = 'Tab') => {
    await tabTo(page, target, key);
    await page.keyboard.press('Enter');
  };
  await page.setViewportSize({ width: 390, height: 844 });
  await signIn(page, site, 'admin');
  const data = { from: '09:50', to: '10:05', timezone: 'Asia/Seoul' };
  await expect(await page.request.post(`${site}${routes}/investigate`, { data })).toBeOK();

  await test.step('the filters narrow the list, and outlast a visit', async () => {
    await page.goto(`${site}${pages}/investigations`);
    const listed = page.getByRole('link', { name: 'Investigation of media' });
    const choose = async (field: string, text: string) => {
      await tabTo(page, page.getByRole('combobox', { name: field }));
      await page.keyboard.type(text);
      await expect(page.getByRole('option').first()).toContainText(text);
      await page.keyboard.press('Enter');
    };
    await expect(listed).toBeVisible();
    await choose('Service', 'media');
    await choose('Kind of fault', 'Traffic');
    await expect(page).toHaveURL(/service=media&kind=traffic_surge$/);
    await press(listed);
    await expect(overview).toBeVisible();
    await page.goBack();
    await choose('Alert label', 'team=blue');
    await expect(page.getByText('No investigation matches')).toBeVisible();
    await expect(page).toHaveURL(/service=media&kind=traffic_surge&label=team%3Dblue$/);
    await page.goForward();
  });

  await test.step('Check again shows the figures, and the focus stays', async () => {
    await press(button(overview, 'Check again'));
    await expect(overview.getByRole('row', { name: /failures of CopyMedia/ })).toContainText(/0%2\d(\.\d)?%0%$/);
    await expect(button(overview, 'Check again')).toBeFocused();
    await press(button(overview, 'Wrong'));
    const cause = textbox(page, 'What was the real cause?');
    await expect(cause).toBeFocused();
    await page.keyboard.type('An import job');
    await press(button(overview, 'Save'));
    await expect(button(overview, 'Saved')).toBeDisabled();
    await expect(cause).toBeFocused();
  });

  await test.step('the incident is marked once', async () => {
    await press(button(overview, 'Mark on a dashboard'), 'Shift+Tab');
    await page.keyboard.type('media s');
    await press(overview.getByRole('button', { name: /Media service/ }));
    const card = page.getByRole('group', { name: 'Annotate dashboard: Media service' });
    await expect(card).toBeFocused();
    await expect(card).toContainText('Cause: An import job');
    await expectAccessible(page);
    expect(await overview.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    if (underServe) {
      const download = page.waitForEvent('download');
      await press(button(card, 'Download'));
      expect((await download).suggestedFilename()).toBe('annotation.json');
      return;
    }
    await press(button(card, 'Apply'));
    await expect(card).toContainText('Applied');
    await expect(card).toBeFocused();
    await expect(card.getByRole('link')).toHaveAttribute('href', /\/d\/media\?from=\d+&to=\d+$/);
    const marks = await (await page.request.get(`${site}/api/annotations?dashboardUID=media`)).text();
    expect(marks.match(/An import job/g)).toHaveLength(1);
  });
  await page.setViewportSize({ width: 1440, height: 900 });

  await test.step('its evidence becomes a panel', async () => {
    await button(page, 'Evidence E1').first().click();
    await button(page, 'Add to a dashboard').click();
    await page
      .getByRole('region', { name: 'Evidence E1' })
      .getByRole('button', { name: /Media service/ })
      .click();
    await expect(page.getByRole('group', { name: /^Change dashboard/ })).toContainText('Add panel');
  });
});

test('links to a dashboard only once it has been created @plugin', async ({ page, serve }) => {
  const site = await serve();
  await page.goto(site + chat);
  await ask(page, 'Propose a dashboard');
  const turn = await finished(page);
  const link = turn.getByRole('link', { name: 'Open dashboard' });
  await expect(link).toHaveCount(0);
  await button(turn, 'Apply').click();
  const uid = (await link.getAttribute('href'))?.split('/d/')[1] ?? '';
  expect(await (await page.request.get(`${site}/api/dashboards/uid/${uid}`)).text()).toContain('Scripted proposal');
});

test('does not send on the Enter that ends a Korean syllable', async ({ page, serve, model }) => {
  await page.goto((await serve({ model })) + chat);
  const box = textbox(page, 'Question');
  await box.fill('오류 원');
  const input = await page.context().newCDPSession(page);
  await input.send('Input.imeSetComposition', { text: '인', selectionStart: 1, selectionEnd: 1 });
  await input.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
  await input.send('Input.insertText', { text: '인' });
  await page.keyboard.insertText('은?');
  await page.keyboard.press('Enter');

  (await model.afterLooking()).answer('**미디어** 서비스를 확인하세요.');
  const turn = await finished(page);
  await expect(turn.getByRole('heading')).toHaveText('오류 원인은?');
  await expect(turn).toContainText('미디어 서비스를 확인하세요.');
});
