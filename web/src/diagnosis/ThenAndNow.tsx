import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import type { Schemas } from '../api/types';
import { Cited } from '../evidence/Citation';
import { formatValue } from '../format';

const columns = ['before', 'then', 'now'] as const;

/** The figures of the cause that a check is about. */
export function ThenAndNow({ figures }: { figures: Array<Schemas['Comparison']> }) {
  const service = figures[0]?.service;
  return (
    <table className={useStyles2(style)} aria-label="Then and now">
      <thead>
        <tr>
          <th scope="col">{service}</th>
          <th scope="col">Before</th>
          <th scope="col">Incident</th>
          <th scope="col" title="The mean of the last 5 minutes">
            Now
          </th>
        </tr>
      </thead>
      <tbody>
        {figures.map((figure) => (
          <tr key={figure.name}>
            <th scope="row">
              <Cited
                summary={figure.service === service ? figure.name : `${figure.service}: ${figure.name}`}
                evidence={figure.evidence}
              />
            </th>
            {columns.map((column) => {
              const value = figure[column];
              return <td key={column}>{value === undefined ? 'no data' : formatValue(value, figure.unit)}</td>;
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const style = (theme: GrafanaTheme2) =>
  css({
    width: '100%',
    [theme.breakpoints.down('sm')]: { fontSize: theme.typography.bodySmall.fontSize },
    'th, td': { padding: theme.spacing(0.5, 0), verticalAlign: 'baseline', fontWeight: 'inherit', textAlign: 'left' },
    'tr > :not(:first-of-type), td': { paddingLeft: theme.spacing(1.5), textAlign: 'right', whiteSpace: 'nowrap' },
    'thead th': { color: theme.colors.text.secondary },
    'tbody tr': { borderTop: `1px solid ${theme.colors.border.weak}` },
    'td:last-of-type': { fontWeight: theme.typography.fontWeightBold },
  });
