import { Alert } from '@grafana/ui';
import { describeError } from '../api/error';
import { Bullets } from './Bullets';

/** Why something failed, one line for each problem. Without an error it shows nothing. */
export function Failure({ title, error }: { title: string; error?: string | Error | null }) {
  if (!error) return null;
  const text = typeof error === 'string' ? error : describeError(error);
  const lines = text.split('\n');
  return (
    <Alert title={title} bottomSpacing={0}>
      {lines.length > 1 ? <Bullets items={lines} /> : text}
    </Alert>
  );
}
