import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Badge, IconButton, RadioButtonGroup, Stack, Text, useStyles2 } from '@grafana/ui';
import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { api, body } from '../api/client';
import { refresh, useQuery } from '../api/query';
import type { Schemas } from '../api/types';
import { formatCount } from '../format';
import { SearchBox } from '../ui/SearchBox';
import { tappableIcons } from '../ui/styles';
import { WhenLoaded } from '../ui/WhenLoaded';
import { Group } from './layout';
import { OverrideDialog } from './OverrideDialog';
import { usageByUser, type UserUsage } from './usage';

const periods = [1, 7, 30, 90].map((days) => ({ value: days, label: days === 1 ? 'Today' : `${days} days` }));

const maxRows = 100;

async function loadUsage(days: number, signal: AbortSignal) {
  const [{ usage }, { defaults, overrides, logins }] = await Promise.all([
    body(api.GET('/admin/usage', { params: { query: { days } }, signal })),
    body(api.GET('/admin/limits', { signal })),
  ]);
  return { defaults, users: usageByUser(usage, overrides, logins) };
}

export function UsagePage() {
  const [days, setDays] = useState(7);
  const [search, setSearch] = useState('');
  const [editing, setEditing] = useState<UserUsage>();
  const usage = useQuery({
    queryKey: ['usage', days],
    queryFn: ({ signal }) => loadUsage(days, signal),
    placeholderData: keepPreviousData,
  });
  const close = () => {
    setEditing(undefined);
    void refresh('usage');
  };
  return (
    <Group title="Usage" about="What each user has spent. An override replaces the default limits for one user.">
      <Stack wrap>
        <RadioButtonGroup aria-label="Period" options={periods} value={days} onChange={setDays} />
        <Stack grow={1}>
          <SearchBox what="users" value={search} onChange={setSearch} />
        </Stack>
      </Stack>
      <WhenLoaded what="the usage" query={usage}>
        {({ defaults, users }) => (
          <>
            <UsageTable
              users={users.filter(({ login }) => login.toLowerCase().includes(search.toLowerCase()))}
              defaults={defaults}
              onEdit={setEditing}
            />
            {editing && <OverrideDialog {...editing} defaults={defaults} onClose={close} />}
          </>
        )}
      </WhenLoaded>
    </Group>
  );
}

interface TableProps {
  users: UserUsage[];
  defaults: Schemas['Limits'];
  onEdit: (user: UserUsage) => void;
}

function UsageTable({ users, defaults, onEdit }: TableProps) {
  const style = useStyles2(tableStyle);
  if (users.length === 0) return <Text color="secondary">No users to show for this period.</Text>;
  return (
    <div className={style}>
      <table>
        {users.length > maxRows && <caption>The {maxRows} heaviest users. Search to find others.</caption>}
        <thead>
          <tr>
            {['User', 'Requests', 'Tokens in', 'Tokens out', 'Limits'].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {users.slice(0, maxRows).map((usage) => {
            const { daily_tokens: tokens = 0, requests_per_minute: requests = 0 } = { ...defaults, ...usage.override };
            return (
              <tr key={usage.user}>
                <td>{usage.login}</td>
                {[usage.requests, usage.promptTokens, usage.completionTokens].map((count, i) => (
                  <td key={i}>{count.toLocaleString('en')}</td>
                ))}
                <td>
                  <Stack alignItems="center" justifyContent="flex-end">
                    {usage.override && <Badge color="blue" text="Override" />}
                    <span data-wide>
                      {formatCount(tokens)} a day, {requests} a minute
                    </span>
                    <IconButton name="pen" aria-label={`Limits of ${usage.login}`} onClick={() => onEdit(usage)} />
                  </Stack>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

const tableStyle = (theme: GrafanaTheme2) =>
  css({
    overflowX: 'auto',
    ...tappableIcons,
    table: { width: '100%', whiteSpace: 'nowrap', fontVariantNumeric: 'tabular-nums' },
    'th, td': { padding: theme.spacing(1, 0.5), borderBottom: `1px solid ${theme.colors.border.weak}` },
    'th + th, td + td': { textAlign: 'right' },
    [theme.breakpoints.down('md')]: {
      'th:not(:last-child)': { whiteSpace: 'normal', overflowWrap: 'normal' },
      '[data-wide]': { display: 'none' },
    },
    'th, caption': { color: theme.colors.text.secondary },
  });
