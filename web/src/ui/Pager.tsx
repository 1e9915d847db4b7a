import { Button, Stack } from '@grafana/ui';
import type { Paging } from './usePaging';

export function Pager({ paging: { query, setOffset }, more }: { paging: Paging; more?: boolean }) {
  const { offset, limit } = query;
  if (offset === 0 && !more) return null;
  return (
    <Stack justifyContent="center">
      <Button size="sm" variant="secondary" disabled={offset === 0} onClick={() => setOffset(offset - limit)}>
        Newer
      </Button>
      <Button size="sm" variant="secondary" disabled={!more} onClick={() => setOffset(offset + limit)}>
        Older
      </Button>
    </Stack>
  );
}
