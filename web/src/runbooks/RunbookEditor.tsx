import { Alert, Button, ConfirmButton, Field, Input, Stack } from '@grafana/ui';
import { useId } from 'react';
import { api } from '../api/client';
import { refresh } from '../api/query';
import type { Schemas } from '../api/types';
import { CodeArea } from '../ui/CodeArea';
import { useAction } from '../ui/useAction';

export interface Draft {
  /** Missing for a new runbook. */
  saved?: Schemas['WrittenRunbook'];
  name: string;
  text: string;
}

const example = `---
services: [orders]
alerts: [OrdersErrorRate]
---
# Orders

## Connection pool exhausted

1. Look for a running import job, and stop it.`;

interface Props {
  draft: Draft;
  writable: boolean;
  onChange: (draft: Draft) => void;
  onClose: () => void;
}

export function RunbookEditor({ draft, writable, onChange, onClose }: Props) {
  const { saved, name, text } = draft;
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
        write(() => api.PUT('/runbooks/{name}', { params, body: { text, previous: saved?.text ?? '' } }));
      }}
    >
      <Field label="Name">
        <Input
          id={useId()}
          autoFocus
          value={name}
          required
          maxLength={80}
          readOnly={saved !== undefined}
          onChange={(event) => onChange({ ...draft, name: event.currentTarget.value })}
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
          onChange={(event) => onChange({ ...draft, text: event.currentTarget.value })}
        />
      </Field>
      {error && <Alert title={error} />}
      <Stack alignItems="center" wrap>
        {writable && (
          <Button type="submit" disabled={busy}>
            Save
          </Button>
        )}
        <Button variant="secondary" onClick={onClose}>
          {writable ? 'Cancel' : 'Back'}
        </Button>
        {writable && saved && (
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
