import { css } from '@emotion/css';
import type { GrafanaTheme2, IconName } from '@grafana/data';
import { Icon, Stack, Text, useStyles2, useTheme2 } from '@grafana/ui';
import { memo } from 'react';
import type { Step } from '../api/types';
import { Cited } from '../evidence/Citation';
import { formatDuration } from '../format';
import { Code } from '../ui/Code';
import { Disclosure } from '../ui/Disclosure';
import { Working } from '../ui/Working';
import { stepWords } from './stepWords';

type Outcome = { words: string; icon: IconName; color: 'success' | 'secondary' | 'warning' | 'error' };

const outcomes: Record<NonNullable<Step['result']>['status'], Outcome> = {
  ok: { words: 'Done', icon: 'check', color: 'success' },
  truncated: { words: 'Cut short', icon: 'check', color: 'warning' },
  empty: { words: 'Nothing found', icon: 'minus-circle', color: 'secondary' },
  invalid: { words: 'Invalid', icon: 'exclamation-triangle', color: 'warning' },
  denied: { words: 'Denied', icon: 'lock', color: 'error' },
  unavailable: { words: 'Unavailable', icon: 'exclamation-circle', color: 'error' },
};
const unfinished: Outcome = { words: 'Not finished', icon: 'minus-circle', color: 'secondary' };

const maxUnfolded = 4;

/** The tool calls of a turn. A long list folds away once the answer is there. */
export const Steps = memo(function Steps({ steps, running }: { steps: Step[]; running: boolean }) {
  if (steps.length === 0) return null;
  const rows = steps.map((step) => <StepRow key={step.id} step={step} running={running} />);
  if (running || steps.length <= maxUnfolded) return <div>{rows}</div>;
  const failed = steps.filter(({ result }) => result && outcomes[result.status].color === 'error').length;
  return <Disclosure label={`${steps.length} steps${failed ? `, ${failed} failed` : ''}`}>{rows}</Disclosure>;
});

function StepRow({ step, running }: { step: Step; running: boolean }) {
  const styles = useStyles2(getStyles);
  const { colors } = useTheme2();
  const { verb, subject } = stepWords(step);
  const { words, icon, color } = step.result ? outcomes[step.result.status] : unfinished;
  const pending = running && !step.result;
  const took = step.repeated ? 'reused' : step.duration_ns && formatDuration(step.duration_ns);
  const label = (
    <>
      {pending ? <Working /> : <Icon name={icon} style={{ color: colors[color].text }} />}
      <span className={styles.words}>
        <Text color="primary">{verb}</Text> {subject}
      </span>
      <span className={styles.outcome}>{pending ? 'Running' : [words, took].filter(Boolean).join(' · ')}</span>
    </>
  );
  return (
    <Disclosure label={label}>
      <Stack direction="column">
        <Code>{`${step.name} ${JSON.stringify(step.arguments, null, 2)}`}</Code>
        {step.result && <div>{[step.result.summary, step.result.hint].join(' ')}</div>}
        {step.result?.evidence?.map(({ id, summary, query }) => (
          <Stack key={id} direction="column" gap={0.5}>
            <Text variant="bodySmall" color="secondary">
              <Cited summary={summary} evidence={[id]} />
            </Text>
            {query && <Code>{query}</Code>}
          </Stack>
        ))}
      </Stack>
    </Disclosure>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  words: css({ flex: 1, overflow: 'hidden', textOverflow: 'ellipsis', whiteSpace: 'nowrap' }),
  outcome: css({ ...theme.typography.bodySmall, whiteSpace: 'nowrap' }),
});
