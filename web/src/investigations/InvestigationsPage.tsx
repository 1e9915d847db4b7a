import { css } from '@emotion/css';
import { host } from '#host';
import { Alert, Badge, Button, Card, EmptyState, Stack, Text } from '@grafana/ui';
import { keepPreviousData } from '@tanstack/react-query';
import { api, body } from '../api/client';
import { useQuery } from '../api/query';
import { VerdictBadge } from '../diagnosis/Verdict';
import { formatLabels } from '../format';
import { href, paths } from '../routes';
import { formatTime } from '../time';
import { Failure } from '../ui/Failure';
import { Pager } from '../ui/Pager';
import { SearchBox } from '../ui/SearchBox';
import { usePaging } from '../ui/usePaging';
import { Filters, useFilter, type Filter } from './Filters';
import { StatusBadge } from './status';

const refreshEveryMs = 30_000;

const wrapping = css({ overflowWrap: 'anywhere' });

/** The org's investigations. */
export function InvestigationsPage() {
  const [filter, setFilter] = useFilter();
  const paging = usePaging();
  const { search, setSearch } = paging;
  const query = { ...paging.query, ...filter, label: filter.label ? [filter.label] : undefined };
  const narrowed = search !== '' || Object.keys(filter).length > 0;
  const {
    data: page,
    error,
    refetch,
  } = useQuery({
    queryKey: ['investigations', query],
    queryFn: ({ signal }) => body(api.GET('/investigations', { params: { query }, signal })),
    placeholderData: keepPreviousData,
    refetchInterval: refreshEveryMs,
  });
  const narrow = (change: Filter) => {
    setFilter(change);
    paging.setOffset(0);
  };

  return (
    <host.Page subTitle="What alerts and people have had diagnosed, the latest first.">
      <Stack direction="column" gap={2}>
        <Stack>
          <SearchBox what="investigations" value={search} onChange={setSearch} />
          {filter.alert && (
            <Button variant="secondary" onClick={() => narrow({ alert: undefined })}>
              Show all alerts
            </Button>
          )}
          <Button variant="secondary" icon="sync" tooltip="Refresh" onClick={() => void refetch()} />
        </Stack>
        <Filters filter={filter} items={page?.items} onChange={narrow} />
        <Failure title="Investigations could not be listed" error={error} />
        {page?.dropped && (
          <Alert
            severity="warning"
            title={`Alert groups that were not investigated: ${page.dropped}`}
            bottomSpacing={0}
          >
            The queue was full. They are taken when their sender repeats them.
          </Alert>
        )}
        {page?.waiting && <Text color="secondary">Alert groups that are waiting or under way: {page.waiting}</Text>}
        {page?.items.length === 0 && (
          <EmptyState
            variant="not-found"
            hideImage
            message={narrowed ? 'No investigation matches' : 'No investigations yet'}
          >
            {!narrowed &&
              'Each diagnosis, from an alert or from the chat, is listed here for those who may read its sources.'}
          </EmptyState>
        )}
        <Stack direction="column">
          {page?.items.map(({ id, title, alert: started, verdict, finding, created_at: created, ...item }) => (
            <Card key={id} className={wrapping} noMargin href={href(paths.investigation(id))}>
              <Card.Heading>{started?.name ?? title}</Card.Heading>
              <Card.Meta>
                {[formatTime(created, 'MMM D, HH:mm z'), formatLabels(started?.labels)].filter(Boolean).join(' · ')}
              </Card.Meta>
              <Card.Description>
                <Stack alignItems="center" wrap>
                  <StatusBadge status={item.status} />
                  {verdict && <VerdictBadge verdict={verdict} />}
                  {item.feedback?.verdict === 'wrong' && <Badge color="orange" text="Marked wrong" />}
                  <Text color="primary">{finding ?? item.failure ?? ''}</Text>
                  {item.resolution && <Text>Fixed by: {item.resolution.text}</Text>}
                </Stack>
              </Card.Description>
            </Card>
          ))}
        </Stack>
        <Pager paging={paging} more={page?.more} />
      </Stack>
    </host.Page>
  );
}
