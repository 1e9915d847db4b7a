import { expect, type Locator } from '@playwright/test';
import { button, chat, finished, pages, test, textbox } from './fixtures';

test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });

/** The names of those among `elements` that are smaller than WCAG's 24 pixels for a target. */
const tooSmall = (elements: Locator) =>
  elements.evaluateAll((all: HTMLElement[]) =>
    all
      .filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 24)
      .map((each) => each.ariaLabel ?? each.textContent),
  );

test('fits a phone, where Back closes a pane, and never drops the focus', async ({ page, serve }) => {
  const site = await serve({ subPath: '/grafana' });
  const buttons = page.getByRole('main').getByRole('button');
  const evidence = page.getByRole('region', { name: 'Evidence E1' });
  const citation = button(page, 'Evidence E1').first();

  await test.step('a picked range can be read', async () => {
    const context = JSON.stringify({ from: '2999-03-02T00:48:28Z', to: '2999-03-02T01:08:28Z' });
    await page.goto(`${site}${chat}?${new URLSearchParams({ context }).toString()}`);
    const ends = page.getByLabel(/^(From|To)$/);
    await expect(ends.first()).toHaveValue('2999-03-02 09:48:28');
    expect(await ends.evaluateAll((all) => all.map((input) => input.scrollWidth - input.clientWidth))).toEqual([0, 0]);
    await button(page, 'Investigate').tap();
    await expect(ends.first()).toBeFocused(); // the range is in the future
    await ends.first().fill('09:50');
    await ends.last().fill('10:05');
    await button(page, 'Investigate').tap();
    await finished(page);
    expect(await tooSmall(buttons)).toEqual([]);
  });

  await test.step('Back closes the evidence and the list', async () => {
    const address = page.url();
    await citation.tap();
    await expect(evidence).toBeVisible();
    await page.goBack();
    await expect(evidence).toBeHidden();
    await expect(citation).toBeFocused();

    await citation.tap();
    await page.reload();
    // Both arrive before the browser has gone back, and must not take it further.
    await button(page, 'Close evidence').evaluate((close: HTMLElement) => {
      close.click();
      close.click();
    });
    await expect(citation).toBeVisible();

    await button(page, 'Show conversations').tap();
    await expect(button(page, 'Close the list')).toBeFocused();
    await page.goBack();
    await expect(button(page, 'Show conversations')).toBeFocused();
    expect(page.url()).toBe(address);
  });

  await test.step('the focus stays in sight', async () => {
    await button(page, 'Wrong').press('Enter');
    const cause = textbox(page, 'What was the real cause?');
    await cause.fill('An import job.');
    await button(page, 'Save').press('Enter');
    await expect(button(page, 'Saved')).toBeDisabled();
    await expect(cause).toBeFocused();

    await button(page, 'Check again').press('Enter');
    await expect(await finished(page, 2)).toBeFocused();
  });

  await test.step('an unsaved runbook outlasts a visit to another page', async () => {
    await page.goto(`${site}${pages}/runbooks`);
    await button(page, 'New runbook').press('Enter');
    await textbox(page, 'Markdown').fill('# Media');
    await page.getByRole('link', { name: 'Investigations' }).tap();
    await expect(textbox(page, 'Markdown')).toBeHidden();
    await page.goBack();
    await expect(textbox(page, 'Markdown')).toHaveValue('# Media');
    await button(page, 'Cancel').press('Enter');
    await expect(button(page, 'New runbook')).toBeFocused();
  });
});
