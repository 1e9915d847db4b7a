import { Stack } from '@grafana/ui';
import { memo } from 'react';
import { useChunk } from '../api/query';
import type { Report } from '../api/types';
import { Disclosure } from '../ui/Disclosure';
import { Section } from '../ui/Section';
import { Remarks } from './Remarks';
import { Suspects } from './Suspects';
import { TeamKnowledge } from './TeamKnowledge';
import { Timeline } from './Timeline';
import { isTrouble } from './trouble';

// When no suspect is the cause, this many show their findings at once.
const rivals = 3;

const loadGraph = () => import('./ServiceGraph');

/** If its code cannot be loaded, the list beside it says much the same. */
function Graph({ report, calls }: { report: Report; calls: NonNullable<Report['calls']> }) {
  const ServiceGraph = useChunk('graph', loadGraph).data?.ServiceGraph;
  return ServiceGraph ? <ServiceGraph report={report} calls={calls} /> : null;
}

/** What stands behind a verdict: suspects, timeline, spread, and what was ruled out. */
export const Findings = memo(function Findings({ report }: { report: Report }) {
  const { suspects, changes, affected, calls, ruled_out: ruledOut } = report;
  // The timeline repeats the changes, which have a section of their own.
  const timeline = (report.timeline ?? []).filter(
    (event) => !changes?.some((c) => c.time === event.time && c.evidence && c.evidence[0] === event.evidence?.[0]),
  );
  const trouble = isTrouble(report);
  return (
    <>
      <TeamKnowledge report={report} />
      {trouble && suspects.length > 0 && (
        <Section title="Suspects">
          <Suspects suspects={suspects} unfolded={report.verdict === 'cause_unclear' ? rivals : 0} />
        </Section>
      )}
      {changes && (
        <Section title="Changes">
          <Timeline events={changes} />
        </Section>
      )}
      {timeline.length > 0 && (
        <Section title="Timeline">
          <Timeline events={timeline} />
        </Section>
      )}
      {(affected ?? calls) && (
        <Section title="Affected services">
          <Stack gap={2} alignItems="center" wrap>
            {calls && <Graph report={report} calls={calls} />}
            {affected && (
              <div style={{ flex: '1 1 280px' }}>
                <Remarks items={affected} />
              </div>
            )}
          </Stack>
        </Section>
      )}
      {!trouble && suspects.length > 0 && (
        <Disclosure label={`Weak signs (${suspects.length})`}>
          <Suspects suspects={suspects} />
        </Disclosure>
      )}
      {ruledOut && (
        <Disclosure label={`Ruled out (${ruledOut.length})`}>
          <Remarks items={ruledOut} />
        </Disclosure>
      )}
    </>
  );
});
