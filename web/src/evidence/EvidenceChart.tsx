import { Alert } from '@grafana/ui';
import { useChunk } from '../api/query';
import type { Evidence } from '../api/types';
import type { Chart } from './lines';

const loadPlot = () => import('./TimeSeries');

const captionAndLegend = 36;

export function hasChart(evidence?: Evidence): boolean {
  return evidence?.chart?.lines?.some(({ points }) => points?.length) ?? false;
}

interface Props {
  evidence: Evidence;
  height: number;
}

/** The evidence's chart, if it has one. */
export function EvidenceChart(props: Props) {
  const { chart } = props.evidence;
  return chart && hasChart(props.evidence) ? <OnDemand {...props} chart={chart} /> : null;
}

/** uPlot is loaded when the first chart is shown, which may be while the network is down. */
function OnDemand(props: Props & { chart: Chart }) {
  const { data: plot, error, refetch } = useChunk('plot', loadPlot);
  if (plot) return <plot.TimeSeries {...props} />;
  if (!error) return <div style={{ height: props.height + captionAndLegend }} />;
  return (
    <Alert
      severity="warning"
      title="The chart could not be loaded"
      bottomSpacing={0}
      buttonContent="Try again"
      onRemove={() => void refetch()}
    />
  );
}
