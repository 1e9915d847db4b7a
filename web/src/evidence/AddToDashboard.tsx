import { Button, Input, Stack } from '@grafana/ui';
import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { grafana } from '../api/client';
import { useQuery } from '../api/query';
import { Failure } from '../ui/Failure';

interface Found {
  uid: string;
  title: string;
  folderTitle?: string;
}

function Picker({ onChoose }: { onChoose: (uid: string) => void }) {
  const [query, setQuery] = useState('');
  const { data, error } = useQuery({
    queryKey: ['dashboards', query],
    queryFn: async () => {
      const search = new URLSearchParams({ type: 'dash-db', permission: 'Edit', limit: '8', query });
      return (await (await grafana('GET', `/api/search?${search.toString()}`)).json()) as Found[];
    },
    placeholderData: keepPreviousData,
  });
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
      {data?.length === 0 && 'No dashboard matches.'}
      {data?.map(({ uid, title, folderTitle }) => (
        <Button key={uid} size="sm" variant="secondary" fill="text" icon="apps" onClick={() => onChoose(uid)}>
          {[folderTitle, title].filter(Boolean).join(' / ')}
        </Button>
      ))}
    </Stack>
  );
}

/** Lets the user choose the dashboard that a chart is proposed for. */
export function AddToDashboard({ onChoose }: { onChoose: (uid: string) => void }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="secondary" size="sm" icon="apps" aria-expanded={open} onClick={() => setOpen(!open)}>
        Add to a dashboard
      </Button>
      {open && <Picker onChoose={onChoose} />}
    </>
  );
}
