import { css } from '@emotion/css';
import { colorManipulator, type GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import { useContext, type ReactNode } from 'react';
import { touch } from '../ui/styles';
import { LedgerContext } from './ledger';

/** A button that opens the evidence whose id is its child. */
export function Citation({ children: id }: { children?: ReactNode }) {
  const styles = useStyles2(getStyles);
  const { find, opened, open } = useContext(LedgerContext);
  const cited = typeof id === 'string' ? find(id) : undefined;
  if (!cited) {
    return <s title="There is no such evidence in this conversation.">[{id}]</s>;
  }
  return (
    <button
      type="button"
      className={styles.chip}
      aria-label={`Evidence ${cited.id}`}
      aria-expanded={cited === opened}
      title={cited.summary}
      onClick={(event) => open(cited, event.currentTarget)}
    >
      {cited.id}
    </button>
  );
}

/** A sentence with its citations. */
export function Cited({ summary, evidence = [] }: { summary: string; evidence?: string[] }) {
  return (
    <>
      {summary}{' '}
      {evidence.map((id) => (
        <Citation key={id}>{id}</Citation>
      ))}
    </>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  chip: css({
    ...theme.typography.bodySmall,
    margin: '0 1px',
    padding: theme.spacing(0, 0.5),
    border: 0,
    borderRadius: theme.shape.radius.default,
    background: theme.colors.primary.transparent,
    color: theme.isDark ? theme.colors.primary.text : colorManipulator.darken(theme.colors.primary.text, 0.15),
    fontWeight: theme.typography.fontWeightMedium,
    whiteSpace: 'nowrap',
    [touch]: { minWidth: 36, minHeight: 28, margin: 2 },
    '&:hover, &[aria-expanded=true]': {
      background: theme.colors.primary.main,
      color: theme.colors.primary.contrastText,
    },
  }),
});
