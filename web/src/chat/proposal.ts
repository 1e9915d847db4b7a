import { grafana } from '../api/client';
import { ApiError, describeError } from '../api/error';
import type { Proposal } from '../api/types';
import { saveFile } from '../ui/saveFile';

const dashboardRoute = /^\/(api\/dashboards|apis\/dashboard\.grafana\.app)(\/[\w-][\w.-]*)+$/;

const aroundMs = 30 * 60_000;

/** Sends the proposal's write with the user's own rights. */
export async function applyProposal({ action, uid, version, write }: Proposal): Promise<void> {
  if (action === 'annotate' ? write.path !== '/api/annotations' : !dashboardRoute.test(write.path)) {
    throw new Error('This proposal writes to something other than a dashboard, so it was not sent.');
  }
  // Grafana saves a dashboard that is gone as a new one, and deletes one whatever its version.
  // It would give the annotation of one that is gone to the whole org.
  if (uid) {
    const response = await grafana('GET', `/api/dashboards/uid/${encodeURIComponent(uid)}`);
    const { meta } = (await response.json()) as { meta: { version?: number } };
    if (action === 'delete' && version !== undefined && meta.version !== version) throw new ApiError(409, null);
  }
  await grafana(write.method, write.path, write.body);
}

/** The path of a proposal's dashboard in Grafana. An annotation's opens on its time. */
export function dashboardPath({ action, uid, write }: Proposal): string | undefined {
  const sent: { dashboard?: { uid?: string }; time?: number; timeEnd?: number } = write.body ?? {};
  // A new dashboard has its uid only in what is sent.
  const target = uid ?? sent.dashboard?.uid;
  const path = target && `/d/${encodeURIComponent(target)}`;
  if (!path || action !== 'annotate' || !sent.time) return path;
  const to = sent.timeEnd ? sent.timeEnd + aroundMs : 'now';
  return `${path}?from=${sent.time - aroundMs}&to=${to}`;
}

/**
 * Saves what Grafana's import page takes: a classic dashboard without the request around it, or a whole resource.
 * An annotation is saved as the body of its request.
 */
export function downloadProposal({ action, title, write }: Proposal): void {
  const request: Record<string, unknown> = write.body ?? {};
  saveFile(
    new Blob([JSON.stringify(request.dashboard ?? request, null, 2)], { type: 'application/json' }),
    action === 'annotate' ? 'annotation' : title,
    'json',
  );
}

export function explainWriteError(error: unknown, action: Proposal['action']): string {
  // Only Grafana's own refusals lack a code.
  const status = error instanceof ApiError && !error.code ? error.status : 0;
  if (status === 403) return 'You do not have permission to make this change. Nothing was changed.';
  if (status === 404 && action !== 'create') return 'The dashboard no longer exists. Nothing was changed.';
  if (status !== 409 && status !== 412) return describeError(error);
  return action === 'create'
    ? 'A dashboard with this name or uid already exists. Nothing was overwritten. Ask for a new proposal with another name.'
    : 'The dashboard has changed since this was proposed. Nothing was overwritten. Ask again for a proposal based on the latest version.';
}
