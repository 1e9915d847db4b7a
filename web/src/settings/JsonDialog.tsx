import { Button, Field, Modal } from '@grafana/ui';
import { useId, useState } from 'react';
import { describeError } from '../api/error';
import { isObject, same } from '../json';
import { CodeArea } from '../ui/CodeArea';
import { useForm } from './form';

/** Edits all of jsonData, for the keys that have no field and for those that the backend refuses. */
export function JsonDialog({ onClose }: { onClose: () => void }) {
  const { draft, change } = useForm();
  const [text, setText] = useState(() => JSON.stringify(draft.json, null, 2));
  const [error, setError] = useState<string>();
  const apply = () => {
    try {
      const json: unknown = JSON.parse(text.trim());
      if (!isObject(json)) throw new Error('The settings are one object: { … }.');
      change(({ conventions }) => ({
        json,
        conventions: same(json.datasources, draft.json.datasources) ? conventions : undefined,
      }));
      onClose();
    } catch (failure) {
      setError(describeError(failure));
    }
  };
  return (
    <Modal isOpen title="Edit as JSON" onDismiss={onClose} closeOnBackdropClick={false}>
      <Field
        label="All settings"
        description="Every Viewer can read these, so they take no secrets."
        invalid={error !== undefined}
        error={error}
        noMargin
      >
        <CodeArea id={useId()} rows={20} value={text} onChange={(event) => setText(event.currentTarget.value)} />
      </Field>
      <Modal.ButtonRow>
        <Button variant="secondary" onClick={onClose}>
          Cancel
        </Button>
        <Button onClick={apply}>Update the form</Button>
      </Modal.ButtonRow>
    </Modal>
  );
}
