import { css, cx } from '@emotion/css';
import { PageLayoutType, type GrafanaTheme2 } from '@grafana/data';
import { host } from '#host';
import { useStyles2 } from '@grafana/ui';
import { useCallback, useEffect, useMemo, useState, type KeyboardEvent } from 'react';
import type { Evidence } from '../api/types';
import { useMe } from '../api/useMe';
import { ConversationHeader } from '../conversations/ConversationHeader';
import { ConversationList } from '../conversations/ConversationList';
import { EvidencePanel } from '../evidence/EvidencePanel';
import { LedgerContext } from '../evidence/ledger';
import type { Source } from './session';
import { Thread } from './Thread';
import { awaitsSaving } from './turns';
import { closePane, openPane, usePane } from './usePane';
import { useSession } from './useSession';

const showList = (from: HTMLElement) => openPane('list', from);

/** Three panes: conversations, the thread, and the open evidence. A narrow screen shows one at a time. */
export function ChatPage({ source, id }: { source: Source; id?: string }) {
  const styles = useStyles2(getStyles);
  const { session, state, key } = useSession(source, id);
  const noticeShown = state.refusal !== undefined || state.turns.some(awaitsSaving);
  const me = useMe(state.activity === 'idle', noticeShown);
  useEffect(() => me && session.reviewNotices(me), [session, me]);

  const pane = usePane();
  const listOpen = pane === 'list';
  // While storage is down, each turn numbers its evidence from E1, so the id alone may not say which was clicked.
  const [clicked, setClicked] = useState<{ evidence: Evidence; key: number }>();
  const evidence =
    clicked?.key === key && clicked.evidence.id === pane ? clicked.evidence : state.evidence.get(pane ?? '');
  const open = useCallback(
    (cited: Evidence, from: HTMLElement) => {
      setClicked({ evidence: cited, key });
      openPane(cited.id, from);
    },
    [key],
  );
  const ledger = useMemo(
    () => ({ find: (cited: string) => state.evidence.get(cited), opened: evidence, open }),
    [state.evidence, evidence, open],
  );
  const closeOnEscape = (event: KeyboardEvent) => {
    // Keys in dialogs and menus bubble here through their portals.
    const inPanes = event.currentTarget.contains(event.target as Node);
    if (!pane || event.key !== 'Escape' || event.nativeEvent.isComposing || !inPanes) return;
    // Grafana has its own use for Escape.
    event.stopPropagation();
    closePane();
  };
  const hasList = !session.readOnly && !me?.anonymous;
  const { about } = state;
  const mayKeep = host.grafanaLink('/') && source !== 'shared' && !me?.anonymous && about && state.activity === 'idle';
  const keep = (cited: string, dashboard: string) => {
    closePane();
    void (source === 'chat' ? session.proposePanel(cited, dashboard) : session.proposePanelInCopy(cited, dashboard));
  };
  return (
    <host.Page layout={PageLayoutType.Custom}>
      <div className={styles.frame}>
        <div className={styles.panes} onKeyDown={closeOnEscape}>
          {hasList && (
            <nav
              aria-label="Conversations"
              className={cx(styles.pane, styles.list, evidence && styles.yields, listOpen && styles.listOpen)}
            >
              <ConversationList
                currentId={about?.id}
                version={[
                  about?.id,
                  about?.title,
                  about?.pinned,
                  about?.share_token,
                  state.activity === 'idle',
                  me?.storage,
                ].join()}
                covering={listOpen}
                onClose={closePane}
              />
            </nav>
          )}
          <div className={cx(styles.pane, styles.thread, (evidence ?? listOpen) && styles.covered)}>
            <ConversationHeader
              key={`header ${key}`}
              session={session}
              about={about}
              onShowList={hasList ? showList : undefined}
            />
            <LedgerContext.Provider value={ledger}>
              <Thread key={key} session={session} state={state} me={me} />
            </LedgerContext.Provider>
          </div>
          {evidence && (
            <EvidencePanel
              key={evidence.id}
              evidence={evidence}
              className={cx(styles.pane, styles.evidence)}
              onClose={closePane}
              onKeep={mayKeep ? (dashboard) => keep(evidence.id, dashboard) : undefined}
            />
          )}
        </div>
      </div>
    </host.Page>
  );
}

const getStyles = (theme: GrafanaTheme2) => {
  const narrow = theme.breakpoints.down('lg');
  const border = `1px solid ${theme.colors.border.weak}`;
  const cover = { position: 'absolute', inset: 0, width: 'auto', border: 0 } as const;
  return {
    // The panes fill the room that Grafana leaves, and scroll by themselves.
    frame: css({ position: 'relative', flexGrow: 1, minHeight: 360 }),
    panes: css({ position: 'absolute', inset: 0, display: 'flex', overflowWrap: 'anywhere' }),
    pane: css({ display: 'flex', flexDirection: 'column', minWidth: 0, background: theme.colors.background.primary }),
    list: css({ width: 260, borderRight: border, [narrow]: { display: 'none' } }),
    yields: css({ '@media (max-width: 1799px)': { display: 'none' } }),
    listOpen: css({ [narrow]: { ...cover, display: 'flex' } }),
    thread: css({ flex: 1 }),
    covered: css({ [narrow]: { visibility: 'hidden' } }),
    evidence: css({ width: 'min(44%, 760px)', borderLeft: border, outline: 0, [narrow]: cover }),
  };
};
