import { host } from '#host';
import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Alert, Badge, Button, Input, Stack, Text, useStyles2, type BadgeProps } from '@grafana/ui';
import { useState } from 'react';
import { api, body, grafana } from '../api/client';
import type { Me, Schemas } from '../api/types';
import { ApiError, describeError } from '../api/error';
import { refresh, useQuery } from '../api/query';
import { pluginId } from '../routes';
import { Failure } from '../ui/Failure';
import { useAction } from '../ui/useAction';
import { Group } from './layout';

type Check = Schemas['Check'];

const recheckEveryMs = 10_000;
const paused = 'SRELens is paused for this organization';
const mayBePaused = 'Questions are refused, since storage may hold a pause. Resume lets this replica answer meanwhile.';

const badges: Record<Check['status'], BadgeProps> = {
  ok: { text: 'OK', color: 'green' },
  warning: { text: 'Warning', color: 'orange' },
  failed: { text: 'Failed', color: 'red' },
  skipped: { text: 'Skipped', color: 'darkgrey' },
};

/** A caller who cannot be identified is told no reason. The health check gives an administrator one. */
async function loadMe(signal: AbortSignal) {
  try {
    return await body(api.GET('/me', { signal }));
  } catch (error) {
    if (host.inGrafana && error instanceof ApiError && error.status === 503) {
      await grafana('GET', `/api/plugins/${pluginId}/health`);
    }
    throw error;
  }
}

/** Trouble is a value here, so that it stays on the page while it is checked again. */
function loadStatus(signal: AbortSignal): Promise<{ me?: Me; trouble?: string }> {
  return loadMe(signal).then(
    (me) => ({ me }),
    (error: unknown) => ({ trouble: describeError(error) }),
  );
}

function tally(checks: Check[]): string {
  const count = (wanted: Check['status']) => checks.filter(({ status }) => status === wanted).length;
  const noModel = checks.some(({ kind, status }) => kind === 'model' && status === 'skipped');
  const warnings = count('warning') > 0 ? `, and ${count('warning')} gave a warning` : '';
  return `${count('failed') || 'None'} of ${checks.length} checks failed${warnings}.${noModel ? ' Questions need a model.' : ''}`;
}

export function StatusSection({ unsaved }: { unsaved: boolean }) {
  const [checks, setChecks] = useState<Check[]>();
  const test = useAction();
  const pause = useAction();
  const [user, setUser] = useState('');
  const { data: { me, trouble } = {} } = useQuery({
    queryKey: ['status'],
    queryFn: ({ signal }) => loadStatus(signal),
    refetchInterval: ({ state: { data } }) => (!data?.me || data.me.storage === 'degraded') && recheckEveryMs,
  });
  const runChecks = async () => {
    setChecks(undefined);
    setChecks((await body(api.POST('/admin/check', { params: { query: { user } } }))).checks);
  };
  return (
    <Group title="Status" about="The test tries each real path with the saved settings. Pausing stops everyone's runs.">
      <Failure title="SRELens is not working" error={trouble} />
      {me?.storage === 'degraded' && (
        <Alert severity="warning" title="Storage does not answer. Test set-up says why." bottomSpacing={0} />
      )}
      {me?.paused && <Alert severity="warning" title={me.pause_unknown ? mayBePaused : paused} bottomSpacing={0} />}
      <Stack alignItems="center" wrap>
        <Button variant="secondary" icon="check-circle" disabled={test.busy} onClick={() => test.run(runChecks)}>
          Test set-up
        </Button>
        {host.inGrafana && (
          <Input
            width={30}
            aria-label="User whose access to test"
            placeholder="Also as this user (login)"
            value={user}
            onChange={(event) => setUser(event.currentTarget.value)}
          />
        )}
        <Button
          variant="secondary"
          icon={me?.paused ? 'play' : 'pause'}
          disabled={!me || pause.busy}
          onClick={() =>
            pause.run(() => api.PUT('/admin/pause', { body: { paused: !me?.paused } }).then(() => refresh('status')))
          }
        >
          {me?.paused ? 'Resume' : 'Pause'}
        </Button>
        <Text role="status" color="secondary">
          {test.busy && 'Testing…'}
          {checks && tally(checks)}
          {checks && unsaved && ' Your unsaved changes were not tested.'}
        </Text>
      </Stack>
      <Failure title="The test could not run" error={test.error} />
      <Failure title="That did not go through" error={pause.error} />
      {checks && <Checks checks={checks} />}
    </Group>
  );
}

function Checks({ checks }: { checks: Check[] }) {
  return (
    <ul className={useStyles2(listStyle)} aria-label="Checks">
      {checks.map(({ kind, name, status, summary, problems }, i) => (
        <li key={i}>
          <div>
            <Badge {...badges[status]} />
          </div>
          <Stack direction="column" gap={0.5}>
            <Stack columnGap={1.5} rowGap={0} wrap>
              <strong>{[kind, name].filter(Boolean).join(' · ')}</strong>
              {summary && <Text color="secondary">{summary}</Text>}
            </Stack>
            {problems.map(({ what, fix }, j) => (
              <div key={j}>
                {what}
                <div>
                  <Text weight="medium">Fix:</Text> {fix}
                </div>
              </div>
            ))}
          </Stack>
        </li>
      ))}
    </ul>
  );
}

const listStyle = (theme: GrafanaTheme2) =>
  css({
    listStyle: 'none',
    'strong::first-letter': { textTransform: 'uppercase' },
    li: {
      display: 'grid',
      gridTemplateColumns: '76px minmax(0, 1fr)',
      padding: theme.spacing(1, 0),
      borderTop: `1px solid ${theme.colors.border.weak}`,
    },
  });
