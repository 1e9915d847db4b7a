import { css, cx } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Alert, Box, Button, Stack, Text, useStyles2 } from '@grafana/ui';
import { useCallback, useLayoutEffect, useRef, useState } from 'react';
import { ApiError, describeError } from '../api/error';
import type { Me } from '../api/types';
import { Overview } from '../investigations/Overview';
import type { Prefill } from '../routes';
import { Working } from '../ui/Working';
import { Composer } from './Composer';
import { Refusal, StatusBanners } from './Notices';
import type { Session, SessionState } from './session';
import { StartingPoints } from './StartingPoints';
import { TurnView } from './TurnView';
import { useDraft } from './useDraft';

// A long conversation opens on its latest turns, each of which may hold a chart.
const turnsAtOnce = 10;

const noContext = {};

const waits: Partial<Record<SessionState['activity'], string>> = {
  loading: 'Loading…',
  reconnecting: 'The connection dropped. Reconnecting…',
};

/** The turns of a conversation, and the box to add one. */
export function Thread({ session, state, me }: { session: Session; state: SessionState; me?: Me }) {
  const styles = useStyles2(getStyles);
  const { turns, activity, refusal, failure } = state;
  const [draft, setDraft] = useDraft(session.id);
  const [earlier, setEarlier] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const latest = turns.at(-1);
  const context = draft.context ?? latest?.context ?? noContext;
  const wrongValue = refusal instanceof ApiError && refusal.field ? refusal : undefined;

  // An answer is read from its top, so the view moves once, to the question. A reader starts at the first.
  useLayoutEffect(() => {
    if (session.readOnly) return;
    const article = scroller.current?.querySelector<HTMLElement>('article:last-of-type');
    scroller.current?.scrollTo({ top: article?.offsetTop });
    // Check again has been scrolled out of sight, so the focus follows the view.
    if (scroller.current?.contains(document.activeElement)) article?.focus({ preventScroll: true });
  }, [session, latest?.id]);

  const reload = useCallback(() => session.open(), [session]);
  const change = (changed: Prefill) => {
    if (wrongValue && changed.context) session.dismissRefusal();
    setDraft((current) => ({ ...current, ...changed }));
  };
  const send = async () => {
    if (!(await session.ask(draft.question.trim(), context))) return;
    setDraft(({ question }) => ({ question: question === draft.question ? '' : question }));
  };
  const investigate = async () => {
    if (await session.investigate(context)) change({ context: undefined });
  };

  const failed = failure !== undefined && (
    <Alert
      title={latest ? 'The answer could not be followed' : 'This conversation could not be opened'}
      bottomSpacing={1}
      buttonContent="Try again"
      onRemove={() => void session.open()}
    >
      {describeError(failure)}
    </Alert>
  );
  const hidden = Math.max(0, turns.length - turnsAtOnce - earlier);
  const empty = !session.id && turns.length === 0;
  const writable = !session.readOnly && (empty || latest !== undefined);
  return (
    <>
      <div ref={scroller} className={styles.scroller}>
        {empty && (
          <StartingPoints
            me={me}
            context={context}
            refusal={wrongValue}
            onChange={change}
            onInvestigate={() => void investigate()}
          />
        )}
        {!latest && failed && <Box paddingTop={2}>{failed}</Box>}
        {state.investigation && <Overview investigation={state.investigation} me={me} reload={reload} />}
        {hidden > 0 && (
          <Box paddingTop={2}>
            <Button variant="secondary" size="sm" fullWidth onClick={() => setEarlier(earlier + turnsAtOnce)}>
              Show earlier questions ({hidden})
            </Button>
          </Box>
        )}
        {turns.slice(hidden).map((turn) => (
          <TurnView key={turn.id} session={session} turn={turn} last={turn === latest} />
        ))}
      </div>
      <div className={cx(styles.dock, writable && styles.ruled)}>
        <div role="status">
          {waits[activity] && (
            <Stack alignItems="center" height={4}>
              <Working /> <Text color="secondary">{waits[activity]}</Text>
            </Stack>
          )}
          <span className="sr-only">{activity === 'idle' && latest?.result && 'The answer is ready.'}</span>
        </div>
        {latest && failed}
        {refusal !== undefined && !(empty && wrongValue) && (
          <Refusal
            refusal={refusal}
            onInvestigate={() => void investigate()}
            onDismiss={() => session.dismissRefusal()}
          />
        )}
        {me && !session.readOnly && <StatusBanners me={me} />}
        {writable && (
          <Composer
            draft={{ question: draft.question, context }}
            quota={me?.quota}
            followUp={!empty}
            busy={activity !== 'idle'}
            stopping={state.stopping ?? false}
            onChange={change}
            onSend={() => void send()}
            onStop={() => void session.stop()}
          />
        )}
      </div>
    </>
  );
}

const getStyles = (theme: GrafanaTheme2) => {
  const readingColumn = `max(${theme.spacing(2)}, (100% - 860px) / 2)`;
  return {
    scroller: css({ position: 'relative', flex: 1, minHeight: 0, overflowY: 'auto', paddingInline: readingColumn }),
    dock: css({ paddingBlock: theme.spacing(1), paddingInline: readingColumn }),
    ruled: css({ borderTop: `1px solid ${theme.colors.border.weak}` }),
  };
};
