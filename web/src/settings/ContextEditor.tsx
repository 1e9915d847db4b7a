import { Alert, Button, Field, Stack, Text, TextArea } from '@grafana/ui';
import { useId, useState } from 'react';
import { ApiError } from '../api/error';
import { Failure } from '../ui/Failure';
import { useAction } from '../ui/useAction';
import { useKept } from '../ui/useKept';

const maxLength = 4000;

interface Props {
  label: string;
  first: string;
  rows: number;
  placeholder?: string;
  /** Tells this editor's unsaved text from the others'. */
  name: string;
  /** Saves a text, unless one other than `previous` is stored. */
  onSave: (change: { prompt: string; previous: string }) => Promise<unknown>;
  loadLatest: () => Promise<string>;
}

/** A user's or a team's context. Text that is too long is refused, not cut. */
export function ContextEditor({ name, label, first, rows, placeholder, onSave, loadLatest }: Props) {
  const [{ text, previous }, setEdit, unsaved] = useKept(
    name,
    { text: first, previous: first },
    (edit) => edit.text !== edit.previous,
  );
  const [outcome, setOutcome] = useState<'saved' | 'changed'>();
  const { busy, error, run } = useAction();
  const save = async () => {
    try {
      await onSave({ prompt: text, previous });
      setEdit((edit) => ({ ...edit, previous: text }));
      setOutcome('saved');
    } catch (failure) {
      if (!(failure instanceof ApiError && failure.code === 'changed')) throw failure;
      const latest = await loadLatest();
      setEdit((edit) => ({ ...edit, previous: latest }));
      setOutcome('changed');
    }
  };
  // The backend counts code points.
  const length = Array.from(text).length;
  const tooLong = length > maxLength;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        run(save);
      }}
    >
      <Stack direction="column">
        <Field label={label} noMargin>
          <TextArea
            id={useId()}
            rows={rows}
            invalid={tooLong}
            placeholder={placeholder}
            value={text}
            onChange={(event) => setEdit({ previous, text: event.currentTarget.value })}
          />
        </Field>
        {outcome === 'changed' && unsaved && (
          <Alert
            severity="warning"
            title="Another text was saved meanwhile. Saving again replaces it."
            bottomSpacing={0}
          >
            <TextArea aria-label="The text saved meanwhile" readOnly rows={rows} value={previous} />
          </Alert>
        )}
        <Failure title="It was not saved" error={error} />
        <Stack alignItems="center">
          <Button disabled={busy || tooLong || !unsaved} type="submit">
            Save
          </Button>
          <Stack grow={1}>
            <Text role="status" color="secondary">
              {unsaved ? 'Unsaved changes' : outcome === 'saved' && 'Saved'}
            </Text>
          </Stack>
          <Text variant="bodySmall" color={tooLong ? 'error' : 'secondary'}>
            {length.toLocaleString('en')} of {maxLength.toLocaleString('en')} characters
          </Text>
        </Stack>
      </Stack>
    </form>
  );
}
