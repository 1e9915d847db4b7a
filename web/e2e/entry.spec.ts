import { expect } from '@playwright/test';
import { button, chat, finished, test, textbox } from './fixtures';

test('fills in a question from each of Grafana’s menus, and sends it only on Send @plugin', async ({
  page,
  serve,
  model,
}) => {
  const site = await serve({ model, subPath: '/grafana' });
  const box = textbox(page, 'Question');
  const follow = async (from: string, menu: string) => {
    await page.goto(site + from);
    await button(page, menu).click();
    await page.getByRole('menuitem', { name: 'Investigate with SRELens' }).click();
    await expect(button(page, 'Investigate')).toBeVisible();
  };

  await follow('/dashboards', 'Command palette');
  await expect(page).toHaveURL(site + chat);

  await follow('/alerting/list', 'Actions for Media error rate');
  await expect(box).toHaveValue(/^Why has Media error rate been firing since \d{4}-/);
  await expect(page.getByText(/^Labels: .*service=media/)).toBeVisible();

  const pane = { queries: [{ expr: '{app="a&b"} |= "100%"' }], range: { from: 'now-6h', to: 'now' } };
  await follow(`/explore?panes=${encodeURIComponent(JSON.stringify({ pane }))}`, 'Add');
  await expect(page.getByText('Queries: {app="a&b"} |= "100%"')).toBeVisible();
  await expect(page.getByText('Time: Last 6 hours')).toBeVisible();

  await follow('/d/media?from=1772445000000&to=1772445900000&var-service=auth', 'Menu for panel CopyMedia errors');
  await expect(box).toHaveValue(/the panel "CopyMedia errors"/);
  const sent = page.waitForRequest('**/v1/chat');
  await button(page, 'Send').click();
  expect((await sent).postDataJSON()).toMatchObject({
    context: {
      from: '2026-03-02T09:50:00.000Z',
      to: '2026-03-02T10:05:00.000Z',
      dashboard_uid: 'media',
      panel_id: 2,
      variables: { service: 'auth' },
      queries: [{ query: expect.stringContaining('rpc_method="CopyMedia"') }],
    },
  });
  const reply = await model.afterLooking();
  expect(reply.request.body).toContain('rpc_grpc_status_code');
  reply.answer('Seen.');
  await finished(page);
  expect(model.requests).toBe(2);
});
