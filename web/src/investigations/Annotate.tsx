import { host } from '#host';
import { Stack } from '@grafana/ui';
import { useState } from 'react';
import { api, body } from '../api/client';
import { refresh, useQuery } from '../api/query';
import { applyProposal } from '../chat/proposal';
import { ProposalCard } from '../chat/ProposalCard';
import { DashboardPicker } from '../evidence/DashboardPicker';
import { Failure } from '../ui/Failure';

interface Props {
  id: string;
  /** Changes with the investigation, and so with the annotation's text. */
  version: string;
  onClose: () => void;
}

/** Proposes to mark an incident on a dashboard. Outside Grafana, it starts as an annotation of the whole org. */
export function Annotate({ id, version, onClose }: Props) {
  const [dashboard, setDashboard] = useState<string>();
  const propose = () =>
    body(api.POST('/investigations/{id}/annotation', { params: { path: { id } }, body: { dashboard } }));
  const { data, error } = useQuery({
    queryKey: ['annotation', id, version, dashboard],
    queryFn: propose,
    enabled: dashboard !== undefined || !host.inGrafana,
  });
  const decide = async (state: 'applied' | 'discarded') => {
    if (state === 'discarded') {
      onClose();
      return;
    }
    // Grafana would take it twice, from two tabs or after a lost reply.
    if (data && (await propose()).state === 'pending') await applyProposal(data.proposal);
    await refresh('annotation');
  };
  return (
    <Stack direction="column">
      {host.grafanaLink('/') && (dashboard === undefined || error) && <DashboardPicker onChoose={setDashboard} />}
      <Failure title="No annotation could be proposed" error={error} />
      {data && <ProposalCard key={dashboard} {...data} autoFocus={dashboard !== undefined} onDecide={decide} />}
    </Stack>
  );
}
