import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Icon, Text, useStyles2, useTheme2 } from '@grafana/ui';
import type { Evidence } from '../api/types';
import { formatDuration } from '../format';

const maxIndent = 8;

export function Waterfall({ spans }: { spans: NonNullable<Evidence['waterfall']> }) {
  const styles = useStyles2(getStyles);
  const { colors } = useTheme2();
  const total = Math.max(1, ...spans.map((span) => span.offset_ns + span.duration_ns));
  const percent = (nanoseconds: number) => `${(100 * Math.max(nanoseconds, 0)) / total}%`;
  return (
    <table className={styles.table}>
      <caption>Red spans failed. Solid ones are on the critical path.</caption>
      <thead>
        <tr>
          <th style={{ width: '48%' }}>Span</th>
          <th>0 to {formatDuration(total)}</th>
          <th style={{ width: 68 }}>Duration</th>
        </tr>
      </thead>
      <tbody>
        {spans.map((span, i) => (
          <tr key={i}>
            <td style={{ paddingLeft: 10 * Math.min(span.depth, maxIndent) }} title={`${span.service} ${span.name}`}>
              <span className={styles.mark}>
                {span.failed && <Icon name="exclamation-circle" size="sm" title="Failed" />}
              </span>
              {span.service}{' '}
              <Text variant="bodySmall" color="secondary">
                {span.name}
              </Text>
            </td>
            <td>
              <div
                className={styles.bar}
                style={{
                  marginLeft: percent(span.offset_ns),
                  width: percent(span.duration_ns),
                  background: span.failed ? colors.error.main : colors.primary.main,
                  opacity: span.critical ? 1 : 0.5,
                }}
              />
            </td>
            <td>{formatDuration(span.duration_ns)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  table: css({
    ...theme.typography.bodySmall,
    width: '100%',
    tableLayout: 'fixed',
    caption: {
      captionSide: 'bottom',
      paddingTop: theme.spacing(1),
      color: theme.colors.text.secondary,
      textAlign: 'left',
    },
    'th, td': {
      padding: theme.spacing(0.5, 0.5, 0.5, 0),
      borderBottom: `1px solid ${theme.colors.border.weak}`,
      overflow: 'hidden',
      textOverflow: 'ellipsis',
      whiteSpace: 'nowrap',
      '&:last-child': { textAlign: 'right' },
    },
    th: { color: theme.colors.text.secondary, fontWeight: theme.typography.fontWeightMedium },
  }),
  mark: css({ display: 'inline-block', width: 18, color: theme.colors.error.text }),
  bar: css({ height: 10, minWidth: 2, borderRadius: 2 }),
});
