import { Badge, Stack, Text, useStyles2, type BadgeProps } from '@grafana/ui';
import { useContext } from 'react';
import type { Report } from '../api/types';
import { EvidenceChart, hasChart } from '../evidence/EvidenceChart';
import { LedgerContext } from '../evidence/ledger';
import { formatLabels } from '../format';
import { formatWindow } from '../time';
import { Facts } from '../ui/Facts';
import { card } from '../ui/styles';
import { Brief } from './Brief';
import { ThenAndNow } from './ThenAndNow';
import { isTrouble } from './trouble';

const badges: Record<Report['verdict'], BadgeProps> = {
  cause_found: { text: 'Cause found', color: 'red', icon: 'fire' },
  cause_unclear: { text: 'Something is wrong, cause unclear', color: 'red', icon: 'exclamation-triangle' },
  no_anomaly: { text: 'Nothing unusual', color: 'green', icon: 'check' },
  insufficient_data: { text: 'Not enough data', color: 'orange', icon: 'question-circle' },
};

const statuses: Record<NonNullable<Report['status']>, BadgeProps> = {
  ongoing: { text: 'Ongoing', color: 'red' },
  recovered: { text: 'Recovered', color: 'blue' },
};

export function VerdictBadge({ verdict }: Pick<Report, 'verdict'>) {
  return <Badge {...badges[verdict]} />;
}

/** What a diagnosis concludes, with a chart of its first suspect if something is wrong. */
export function Verdict({ report }: { report: Report }) {
  const ledger = useContext(LedgerContext);
  const first = isTrouble(report) ? report.suspects[0] : undefined;
  const lead = [...(first?.fault?.evidence ?? []), ...(first?.evidence ?? [])].map(ledger.find).find(hasChart);
  return (
    <div className={useStyles2(card)}>
      <Stack alignItems="center" wrap>
        <VerdictBadge verdict={report.verdict} />
        {report.status && <Badge {...statuses[report.status]} />}
        {report.confidence && (
          <Text variant="bodySmall" color="secondary">
            with {report.confidence} confidence
          </Text>
        )}
      </Stack>
      <Text element="p" variant="h5">
        {report.summary}
      </Text>
      {report.then_and_now && <ThenAndNow figures={report.then_and_now} />}
      {isTrouble(report) && <Brief report={report} />}
      <Facts
        facts={{
          Window: formatWindow(report.window),
          Baseline: formatWindow(report.baseline),
          Scope: formatLabels(report.scope),
          'Other incidents': report.other_incidents?.map(formatWindow).join('; '),
        }}
      />
      {lead && <EvidenceChart evidence={lead} height={140} />}
      {report.notes && (
        <Text variant="bodySmall" color="secondary">
          {report.notes.join(' ')}
        </Text>
      )}
    </div>
  );
}
