import { host } from '#host';
import { Alert, Button, Card, ConfirmButton, EmptyState, Field, Input, Stack } from '@grafana/ui';
import { useId, useState } from 'react';
import { api, body } from '../api/client';
import { refresh, useQuery } from '../api/query';
import type { Schemas } from '../api/types';
import { CodeArea } from '../settings/CodeArea';
import { formatTime } from '../time';
import { Failure } from '../ui/Failure';
import { useAction } from '../ui/useAction';

type Runbook = Schemas['WrittenRunbook'];

const example = `---
services: [orders]
alerts: [OrdersErrorRate]
---
# Orders

## Connection pool exhausted

1. Look for a running import job, and stop it.`;

function Editor({ runbook, writable, onClose }: { runbook?: Runbook; writable: boolean; onClose: () => void }) {
  const [name, setName] = useState(runbook?.name ?? '');
  const [text, setText] = useState(runbook?.text ?? '');
  const { busy, error, run } = useAction();
  const params = { path: { name: name.trim() } };
  // A refused write may mean that someone else's came first, so the list is read again either way.
  const write = (request: () => Promise<unknown>) =>
    run(() =>
      request()
        .finally(() => refresh('runbooks'))
        .then(onClose),
    );
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        write(() => api.PUT('/runbooks/{name}', { params, body: { text, previous: runbook?.text ?? '' } }));
      }}
    >
      <Field label="Name">
        <Input
          id={useId()}
          value={name}
          required
          maxLength={80}
          readOnly={runbook !== undefined}
          onChange={(event) => setName(event.currentTarget.value)}
        />
      </Field>
      <Field label="Markdown" description="Name the service in the title, and give each fault a heading.">
        <CodeArea
          id={useId()}
          rows={20}
          value={text}
          required
          placeholder={example}
          readOnly={!writable}
          onChange={(event) => setText(event.currentTarget.value)}
        />
      </Field>
      {error && <Alert title={error} />}
      <Stack alignItems="center">
        {writable && (
          <Button type="submit" disabled={busy}>
            Save
          </Button>
        )}
        <Button variant="secondary" onClick={onClose}>
          {writable ? 'Cancel' : 'Back'}
        </Button>
        {writable && runbook && (
          <ConfirmButton
            confirmText="Delete for everyone"
            confirmVariant="destructive"
            onConfirm={() => write(() => api.DELETE('/runbooks/{name}', { params }))}
          >
            Delete
          </ConfirmButton>
        )}
      </Stack>
    </form>
  );
}

/** The runbooks that the org keeps in SRELens. */
export function RunbooksPage() {
  const { data, error } = useQuery({
    queryKey: ['runbooks'],
    queryFn: ({ signal }) => body(api.GET('/runbooks', { signal })),
  });
  const [opened, setOpened] = useState<{ runbook?: Runbook }>();
  const close = () => setOpened(undefined);
  return (
    <host.Page subTitle="A diagnosis cites the section that fits. Everyone in the organization can read them.">
      <Failure title="Runbooks could not be listed" error={error} />
      {data && opened && <Editor runbook={opened.runbook} writable={data.writable} onClose={close} />}
      {data && !opened && (
        <Stack direction="column">
          {data.writable && (
            <div>
              <Button icon="plus" onClick={() => setOpened({})}>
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
            <Card key={runbook.name} noMargin onClick={() => setOpened({ runbook })}>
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
