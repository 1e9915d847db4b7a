import { Button, Field, Input } from '@grafana/ui';
import { useId, useState } from 'react';
import { api } from '../api/client';
import type { Investigation } from '../api/types';
import { formatTime } from '../time';
import { useAction } from '../ui/useAction';

interface Props {
  investigation: Investigation;
  reload: () => Promise<void>;
}

/** Takes what fixed an incident. */
export function Fix({ investigation: { id, resolution }, reload }: Props) {
  const { busy, error, run } = useAction();
  const [typed, setTyped] = useState<string>();
  const text = typed ?? resolution?.text ?? '';
  const saved = text.trim() === (resolution?.text ?? '');
  const save = async () => {
    await api.PUT('/investigations/{id}/resolution', { params: { path: { id } }, body: { text } });
    await reload();
    setTyped(undefined);
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        run(save);
      }}
    >
      <Field
        label="What fixed it?"
        description={
          resolution
            ? `Recorded by ${resolution.by} on ${formatTime(resolution.time, 'MMM D, HH:mm z')}.`
            : 'It is shown the next time this happens.'
        }
        error={error}
        invalid={error !== undefined}
        noMargin
      >
        <Input
          id={useId()}
          value={text}
          maxLength={2000}
          onChange={(event) => setTyped(event.currentTarget.value)}
          addonAfter={
            <Button type="submit" variant="secondary" disabled={busy || saved}>
              {saved && text ? 'Saved' : 'Save the fix'}
            </Button>
          }
        />
      </Field>
    </form>
  );
}
