import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Alert, Badge, Box, Dropdown, IconButton, Menu, Stack, Text, useStyles2 } from '@grafana/ui';
import { memo, useState } from 'react';
import type { Session, SessionState } from '../chat/session';
import { navigate, paths } from '../routes';
import { narrowOnly, paneHeader } from '../ui/styles';
import { useAction } from '../ui/useAction';
import { DeleteDialog, RenameDialog, ShareDialog } from './dialogs';
import { download } from './download';

const dialogs = { rename: RenameDialog, share: ShareDialog, delete: DeleteDialog };

interface Props {
  session: Session;
  about: SessionState['about'];
  onShowList?: (opener: HTMLElement) => void;
}

export const ConversationHeader = memo(function ConversationHeader({ session, about, onShowList }: Props) {
  const styles = useStyles2(getStyles);
  const { error, run } = useAction();
  const [dialog, setDialog] = useState<keyof typeof dialogs>();
  const Dialog = dialog && dialogs[dialog];
  const { source } = session;
  return (
    <>
      <div className={styles.header}>
        {onShowList && (
          <IconButton
            className={styles.narrowOnly}
            name="bars"
            size="lg"
            aria-label="Show conversations"
            onClick={(event) => onShowList(event.currentTarget)}
          />
        )}
        {source === 'investigations' && (
          <IconButton
            name="arrow-left"
            size="lg"
            tooltip="All investigations"
            onClick={() => navigate(paths.investigations)}
          />
        )}
        <Text element="h1" variant="h5" truncate>
          {about?.title ?? (session.id ? 'Conversation' : 'New conversation')}
        </Text>
        {about && source === 'shared' && (
          <Badge className={styles.badge} color="blue" icon="eye" text={`Shared by ${about.owner ?? ''}`} />
        )}
        <Stack grow={1} shrink={0} justifyContent="flex-end" gap={1}>
          {about && source === 'chat' && (
            <>
              <IconButton
                name="bookmark"
                variant={about.pinned ? 'primary' : 'secondary'}
                tooltip={about.pinned ? 'Unpin' : 'Pin, to keep it past retention'}
                onClick={() => run(() => session.edit({ pinned: !about.pinned }))}
              />
              <IconButton name="share-alt" tooltip="Share" onClick={() => setDialog('share')} />
            </>
          )}
          {about && source !== 'shared' && (
            <Dropdown
              placement="bottom-end"
              overlay={
                <Menu>
                  {source === 'chat' && <Menu.Item label="Rename" icon="pen" onClick={() => setDialog('rename')} />}
                  <Menu.Item
                    label="Export as Markdown"
                    icon="download-alt"
                    onClick={() => run(() => download(source, about, 'markdown'))}
                  />
                  <Menu.Item
                    label="Export a post-mortem draft"
                    icon="clipboard-alt"
                    onClick={() => run(() => download(source, about, 'postmortem'))}
                  />
                  {source === 'chat' && (
                    <Menu.Item label="Delete" icon="trash-alt" destructive onClick={() => setDialog('delete')} />
                  )}
                </Menu>
              }
            >
              <IconButton name="ellipsis-v" aria-label="More actions" />
            </Dropdown>
          )}
        </Stack>
      </div>
      {error && (
        <Box padding={1}>
          <Alert title={error} bottomSpacing={0} />
        </Box>
      )}
      {about && Dialog && <Dialog about={about} session={session} onClose={() => setDialog(undefined)} />}
    </>
  );
});

const getStyles = (theme: GrafanaTheme2) => ({
  header: paneHeader(theme),
  narrowOnly: narrowOnly(theme),
  badge: css({ flexShrink: 0 }),
});
