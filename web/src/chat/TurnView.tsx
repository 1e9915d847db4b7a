import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { ErrorBoundaryAlert, useStyles2 } from '@grafana/ui';
import { memo, useContext, useMemo, type ReactNode } from 'react';
import { LedgerContext } from '../evidence/ledger';
import { formatTime } from '../time';
import { Facts } from '../ui/Facts';
import { contextFacts } from './context';
import { Reply, type TurnProps } from './Reply';
import { evidenceOf, type LiveTurn } from './turns';

/** A question and all that came of it. Memoised, so that only the streaming turn renders. */
export const TurnView = memo(function TurnView(props: TurnProps) {
  const styles = useStyles2(getStyles);
  const { turn } = props;
  const context = contextFacts(turn.context ?? {});
  // The rest of an investigation's name only repeats its context.
  const heading = turn.kind === 'investigate' ? 'Investigate' : turn.question;
  return (
    <article className={styles.turn} aria-busy={!turn.result} tabIndex={-1}>
      <div className={styles.question}>
        <div>
          <h2>{heading}</h2>
          <Facts facts={Object.fromEntries(context.map(({ name, value }) => [name, value]))} />
        </div>
        <time dateTime={turn.started_at}>{formatTime(turn.started_at)}</time>
      </div>
      <ErrorBoundaryAlert title="This answer could not be shown">
        <TurnLedger turn={turn}>
          <Reply {...props} />
        </TurnLedger>
      </ErrorBoundaryAlert>
    </article>
  );
});

/** Looks in a turn's own evidence first: while storage is down, every turn numbers from E1. */
function TurnLedger({ turn: { steps, result }, children }: { turn: LiveTurn; children: ReactNode }) {
  const shared = useContext(LedgerContext);
  const ledger = useMemo(() => {
    const own = evidenceOf([{ steps, result }]);
    return { ...shared, find: (id: string) => own.get(id) ?? shared.find(id) };
  }, [shared, steps, result]);
  return <LedgerContext.Provider value={ledger}>{children}</LedgerContext.Provider>;
}

const getStyles = (theme: GrafanaTheme2) => ({
  turn: css({
    display: 'grid',
    gridTemplateColumns: 'minmax(0, 1fr)',
    alignContent: 'start',
    outline: 0,
    gap: theme.spacing(2),
    // The margin leaves room for focus rings, which content-visibility would clip.
    margin: theme.spacing(0, -1),
    padding: theme.spacing(2, 1),
    // The browser skips earlier turns while they are out of sight.
    '&:nth-last-of-type(n + 3)': { contentVisibility: 'auto', containIntrinsicHeight: 'auto 800px' },
    // Room for the latest question to sit at the top while its answer grows below.
    '&:last-of-type': { minHeight: '100%' },
  }),
  question: css({
    display: 'flex',
    alignItems: 'baseline',
    flexWrap: 'wrap',
    gap: theme.spacing(0.5, 2),
    padding: theme.spacing(1.5, 2),
    borderRadius: theme.shape.radius.default,
    background: theme.colors.background.secondary,
    '> div': { flex: '1 1 280px' },
    h2: { ...theme.typography.body, margin: 0, fontWeight: theme.typography.fontWeightMedium, whiteSpace: 'pre-wrap' },
    time: { ...theme.typography.bodySmall, color: theme.colors.text.secondary },
  }),
});
