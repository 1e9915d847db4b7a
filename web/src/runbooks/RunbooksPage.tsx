import { host } from '#host';
import { Button, Card, EmptyState, Stack } from '@grafana/ui';
import { useState } from 'react';
import { api, body } from '../api/client';
import { useQuery } from '../api/query';
import { formatTime } from '../time';
import { Failure } from '../ui/Failure';
import { useKept } from '../ui/useKept';
import { RunbookEditor, type Draft } from './RunbookEditor';

const isUnsaved = (draft?: Draft) => draft !== undefined && draft.text !== (draft.saved?.text ?? '');

/** The runbooks that the org keeps in SRELens. */
export function RunbooksPage() {
  const { data, error } = useQuery({
    queryKey: ['runbooks'],
    queryFn: ({ signal }) => body(api.GET('/runbooks', { signal })),
  });
  const [draft, setDraft] = useKept<Draft | undefined>('runbook', undefined, isUnsaved);
  const [closed, setClosed] = useState(false);
  const close = () => {
    setDraft(undefined);
    setClosed(true);
  };
  return (
    <host.Page subTitle="A diagnosis cites the section that fits. Everyone in the organization can read them.">
      <Failure title="Runbooks could not be listed" error={error} />
      {data && draft && <RunbookEditor draft={draft} writable={data.writable} onChange={setDraft} onClose={close} />}
      {data && !draft && (
        <Stack direction="column">
          {data.writable && (
            <div>
              <Button icon="plus" autoFocus={closed} onClick={() => setDraft({ name: '', text: '' })}>
                New runbook
              </Button>
            </div>
          )}
          {data.items.length === 0 && (
            <EmptyState variant="not-found" hideImage message="No runbooks have been written here">
              Editors can add them. Those that the configuration names are used too, and are not listed.
            </EmptyState>
          )}
          {data.items.map((runbook) => (
            <Card
              key={runbook.name}
              noMargin
              onClick={() => setDraft({ saved: runbook, name: runbook.name, text: runbook.text })}
            >
              <Card.Heading>{runbook.title}</Card.Heading>
              <Card.Meta>
                {`${runbook.name} · saved by ${runbook.updated_by} on ${formatTime(runbook.updated_at, 'MMM D, YYYY')}`}
              </Card.Meta>
            </Card>
          ))}
        </Stack>
      )}
    </host.Page>
  );
}
