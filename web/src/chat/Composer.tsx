import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Button, IconButton, Stack, Text, TextArea, useStyles2 } from '@grafana/ui';
import { useEffect, useRef, type KeyboardEvent } from 'react';
import type { Me } from '../api/types';
import { formatCount } from '../format';
import type { Prefill } from '../routes';
import { formatTime } from '../time';
import { tappableIcons, touch } from '../ui/styles';
import { contextFacts } from './context';

const maxQuestionLength = 16_000;

// Safari ends a composition before its keydown, and marks the key only with this code.
const compositionKeyCode = 229;

function isSendKey({ key, shiftKey, nativeEvent }: KeyboardEvent): boolean {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else tells in Safari
  return key === 'Enter' && !shiftKey && !nativeEvent.isComposing && nativeEvent.keyCode !== compositionKeyCode;
}

// On a touch screen, focusing the box would raise the keyboard over the answer.
const hasMouse = () => matchMedia('(pointer: fine)').matches;

interface Props {
  draft: Required<Prefill>;
  quota?: Me['quota'];
  followUp: boolean;
  busy: boolean;
  stopping: boolean;
  onChange: (draft: Prefill) => void;
  onSend: () => void;
  onStop: () => void;
}

export function Composer({ draft, quota, followUp, busy, stopping, onChange, onSend, onStop }: Props) {
  const { question, context } = draft;
  const styles = useStyles2(getStyles);
  const input = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (!followUp && hasMouse()) input.current?.focus();
  }, [followUp]);
  // The button that started or stopped a run is disabled or gone by now, and took the focus with it.
  useEffect(() => {
    if (document.activeElement?.matches('body, :disabled') && hasMouse()) input.current?.focus();
  }, [busy, followUp]);

  const tooLong = question.length > maxQuestionLength;
  const canSend = !busy && !tooLong && question.trim() !== '';
  const remove = (fields: string[]) => {
    onChange({ context: Object.fromEntries(Object.entries(context).filter(([name]) => !fields.includes(name))) });
    if (hasMouse()) input.current?.focus();
  };
  return (
    <Stack direction="column" gap={0.5}>
      <div className={styles.chips}>
        {contextFacts(context).map(({ name, value, fields }) => (
          <span key={name} className={styles.chip}>
            <span>
              {name}: {value}
            </span>
            <IconButton
              name="times"
              size="sm"
              aria-label={`Remove ${name.toLowerCase()}`}
              onClick={() => remove(fields)}
            />
          </span>
        ))}
      </div>
      <Stack alignItems="flex-end">
        <TextArea
          ref={input}
          id="srelens-question"
          className={styles.input}
          aria-label="Question"
          rows={1}
          invalid={tooLong}
          placeholder={followUp ? 'Ask a follow-up' : 'Ask what went wrong'}
          value={question}
          onChange={(event) => onChange({ question: event.currentTarget.value })}
          onKeyDown={(event) => {
            if (!isSendKey(event)) return;
            event.preventDefault();
            if (canSend) onSend();
          }}
        />
        {/* Stop never takes Send's place, where the second half of a double click would land. */}
        {busy && (
          <Button variant="secondary" icon="square-shape" disabled={stopping} onClick={onStop}>
            {stopping ? 'Stopping…' : 'Stop'}
          </Button>
        )}
        <Button icon="message" disabled={!canSend} onClick={onSend}>
          Send
        </Button>
      </Stack>
      <div className={styles.footer}>
        {tooLong ? (
          <Text variant="bodySmall" color="error" role="alert">
            A question can have at most {maxQuestionLength.toLocaleString('en')} characters.
          </Text>
        ) : (
          <span className={styles.hint}>Enter sends. Shift+Enter adds a line.</span>
        )}
        {quota && (
          <span title={`Resets ${formatTime(quota.resets_at, 'MMM D, HH:mm z')}`}>
            {formatCount(quota.remaining_tokens)} of {formatCount(quota.daily_tokens)} tokens left today
          </span>
        )}
      </div>
    </Stack>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  input: css({
    fieldSizing: 'content',
    minHeight: theme.spacing(4),
    maxHeight: '30vh',
    padding: theme.spacing(0.5, 1),
    resize: 'none',
  }),
  // However much goes with a question, the conversation keeps most of a small screen.
  chips: css({
    display: 'flex',
    flexWrap: 'wrap',
    gap: theme.spacing(0.5),
    maxHeight: '13vh',
    overflowY: 'auto',
    ...tappableIcons,
  }),
  chip: css({
    ...theme.typography.bodySmall,
    display: 'inline-flex',
    alignItems: 'center',
    gap: theme.spacing(1),
    padding: theme.spacing(0.5, 0.5, 0.5, 1),
    borderRadius: theme.shape.radius.default,
    background: theme.colors.background.secondary,
    [touch]: { padding: theme.spacing(0, 0, 0, 1), gap: 0 },
  }),
  footer: css({
    ...theme.typography.bodySmall,
    display: 'flex',
    justifyContent: 'space-between',
    color: theme.colors.text.secondary,
  }),
  hint: css({ [theme.breakpoints.down('sm')]: { display: 'none' } }),
});
