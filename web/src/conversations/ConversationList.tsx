import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Box, Button, Icon, IconButton, Text, useStyles2 } from '@grafana/ui';
import { keepPreviousData } from '@tanstack/react-query';
import { memo, useEffect, useRef } from 'react';
import { api, body } from '../api/client';
import { describeError } from '../api/error';
import { refresh, useQuery } from '../api/query';
import type { Summary } from '../api/types';
import { href, navigate, paths } from '../routes';
import { formatTime } from '../time';
import { Pager } from '../ui/Pager';
import { SearchBox } from '../ui/SearchBox';
import { narrowOnly, paneHeader } from '../ui/styles';
import { usePaging } from '../ui/usePaging';

interface Props {
  currentId?: string;
  /** The list is read again when this changes. */
  version: string;
  /** Whether it was opened over the conversation, as on a narrow screen. */
  covering: boolean;
  onClose: () => void;
}

export const ConversationList = memo(function ConversationList({ currentId, version, covering, onClose }: Props) {
  const styles = useStyles2(getStyles);
  const paging = usePaging();
  const { query, search, setSearch } = paging;
  const { data: page, error } = useQuery({
    queryKey: ['conversations', query],
    queryFn: ({ signal }) => body(api.GET('/conversations', { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  useEffect(() => () => void refresh('conversations'), [version]);
  const closeButton = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (covering) closeButton.current?.focus();
  }, [covering]);
  const nothing = search ? 'No conversation matches.' : 'Your conversations will be listed here.';
  const notice = error ? describeError(error) : page?.items.length === 0 && nothing;
  return (
    <>
      <div className={styles.header}>
        <Button variant="secondary" icon="plus" fullWidth onClick={() => navigate(paths.chat)}>
          New conversation
        </Button>
        <IconButton
          ref={closeButton}
          className={styles.narrowOnly}
          name="times"
          size="lg"
          aria-label="Close the list"
          onClick={onClose}
        />
      </div>
      <Box paddingX={2} paddingY={1}>
        <SearchBox what="conversations" value={search} onChange={setSearch} />
      </Box>
      <div className={styles.items}>
        {notice && (
          <Box padding={1}>
            <Text variant="bodySmall" color="secondary">
              {notice}
            </Text>
          </Box>
        )}
        {page?.items.map((item) => (
          <Item key={item.id} item={item} current={item.id === currentId} />
        ))}
        <Pager paging={paging} more={page?.more} />
      </div>
    </>
  );
});

function Item({ item, current }: { item: Summary; current: boolean }) {
  const styles = useStyles2(getStyles);
  return (
    <a className={styles.item} href={href(paths.conversation(item.id))} aria-current={current ? 'page' : undefined}>
      <span className={styles.title}>{item.title}</span>
      {item.finding && <span className={styles.finding}>{item.finding}</span>}
      <Text variant="bodySmall" color="secondary">
        {formatTime(item.updated_at)} {item.pinned && <Icon name="bookmark" size="sm" title="Pinned" />}{' '}
        {item.share_token && <Icon name="share-alt" size="sm" title="Shared" />}
      </Text>
    </a>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  header: paneHeader(theme),
  narrowOnly: narrowOnly(theme),
  items: css({ flex: 1, overflowY: 'auto', padding: theme.spacing(0.5, 1, 1) }),
  item: css({
    display: 'block',
    padding: theme.spacing(0.75, 1),
    borderRadius: theme.shape.radius.default,
    color: theme.colors.text.primary,
    '&:hover': { background: theme.colors.action.hover },
    '&[aria-current]': {
      background: theme.colors.background.secondary,
      boxShadow: `inset 2px 0 ${theme.colors.action.selectedBorder}`,
    },
  }),
  finding: css({
    ...theme.typography.bodySmall,
    display: '-webkit-box',
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- the line clamp needs it
    WebkitBoxOrient: 'vertical',
    WebkitLineClamp: 2,
    overflow: 'hidden',
    color: theme.colors.text.secondary,
  }),
  title: css({ display: 'block', overflow: 'hidden', textOverflow: 'ellipsis', whiteSpace: 'nowrap' }),
});
