import { Alert, Button, LoadingPlaceholder } from '@grafana/ui';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { describeError } from '../api/error';

interface Props<T> {
  what: string;
  query: UseQueryResult<T>;
  children: (value: T) => ReactNode;
}

/** Shows a value once it is there, and offers another try if it could not be read. */
export function WhenLoaded<T>({ what, query: { data, error, refetch }, children }: Props<T>) {
  return (
    <>
      {error && (
        <Alert title={`Could not read ${what}`} bottomSpacing={0}>
          <p>{describeError(error)}</p>
          <Button size="sm" variant="secondary" onClick={() => void refetch()}>
            Try again
          </Button>
        </Alert>
      )}
      {data === undefined ? !error && <LoadingPlaceholder text="Loading…" /> : children(data)}
    </>
  );
}
