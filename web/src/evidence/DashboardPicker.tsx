import { css } from '@emotion/css';
import { host } from '#host';
import { Button, Input, Stack } from '@grafana/ui';
import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { api, body, grafana } from '../api/client';
import { useQuery } from '../api/query';
import { Failure } from '../ui/Failure';

interface Found {
  uid: string;
  title: string;
  folderTitle?: string;
}

const shown = 8;

const choice = css({ maxWidth: '100%', '> span': { overflow: 'hidden', textOverflow: 'ellipsis', display: 'block' } });

/** In Grafana, its own search answers. Elsewhere, the backend lists them all, once. */
async function editable(query: string): Promise<Found[]> {
  if (!host.inGrafana) return (await body(api.GET('/dashboards'))).items;
  const search = new URLSearchParams({ type: 'dash-db', permission: 'Edit', limit: String(shown), query });
  return (await (await grafana('GET', `/api/search?${search.toString()}`)).json()) as Found[];
}

/** Lets the user choose among the dashboards that they may edit. */
export function DashboardPicker({ onChoose }: { onChoose: (uid: string) => void }) {
  const [query, setQuery] = useState('');
  const { data, error } = useQuery({
    queryKey: ['dashboards', host.inGrafana && query],
    queryFn: () => editable(query),
    placeholderData: keepPreviousData,
  });
  const found = data?.filter(({ title }) => host.inGrafana || title.toLowerCase().includes(query.trim().toLowerCase()));
  return (
    <Stack direction="column" width="100%" alignItems="start">
      <Input
        autoFocus
        aria-label="Find a dashboard"
        placeholder="Find a dashboard that you may edit"
        value={query}
        onChange={(event) => setQuery(event.currentTarget.value)}
      />
      <Failure title="Dashboards could not be listed" error={error} />
      {found?.length === 0 && (query ? 'No dashboard matches.' : 'There is no dashboard that you may edit.')}
      {found?.slice(0, shown).map(({ uid, title, folderTitle }) => (
        <Button
          key={uid}
          className={choice}
          size="sm"
          variant="secondary"
          fill="text"
          icon="apps"
          onClick={() => onChoose(uid)}
        >
          {[folderTitle, title].filter(Boolean).join(' / ')}
        </Button>
      ))}
    </Stack>
  );
}
