import { host } from '#host';
import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Alert, Badge, Button, Field, Icon, Input, Stack, Text, TextLink, useStyles2 } from '@grafana/ui';
import { useEffect, useId, useRef, useState } from 'react';
import type { Proposal, Step } from '../api/types';
import { Facts } from '../ui/Facts';
import { card } from '../ui/styles';
import { useAction } from '../ui/useAction';
import { dashboardPath, downloadProposal, explainWriteError } from './proposal';

const headings = {
  create: 'Create dashboard',
  update: 'Change dashboard',
  delete: 'Delete dashboard',
  annotate: 'Annotate dashboard',
};
const byHand = {
  create: 'Download the dashboard and import it there.',
  update: 'Download the dashboard and import it there. That replaces any change made since this version.',
  delete: 'Delete the dashboard there.',
  annotate: 'Download the annotation and post it to /api/annotations there.',
};
const kinds = { added: 'Add', changed: 'Change', removed: 'Remove' };
const badges = {
  pending: { text: 'Proposal', color: 'blue' },
  applied: { text: 'Applied', color: 'green' },
  discarded: { text: 'Discarded', color: 'darkgrey' },
} as const;

interface Props {
  proposal: Proposal;
  state: Step['proposal_state'];
  autoFocus?: boolean;
  /** Missing for a reader, who cannot decide. */
  onDecide?: (state: 'applied' | 'discarded') => Promise<void>;
}

export function ProposalCard({ proposal, state = 'pending', autoFocus, onDecide }: Props) {
  const styles = useStyles2(getStyles);
  const { action, title } = proposal;
  const { busy, error, run } = useAction((failure) => explainWriteError(failure, action));
  const [typed, setTyped] = useState('');
  const inputId = useId();
  const deletes = action === 'delete';
  const exists = state === 'applied' ? !deletes : action !== 'create';
  const open = state === 'pending' && onDecide;
  const path = dashboardPath(proposal);
  const link = path && exists && host.grafanaLink(path);
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (autoFocus) frame.current?.focus();
  }, [autoFocus]);
  const decide = (decision: 'applied' | 'discarded') => {
    frame.current?.focus({ preventScroll: true }); // the buttons are about to go
    if (onDecide) run(() => onDecide(decision));
  };
  return (
    <div ref={frame} tabIndex={-1} className={styles.card} role="group" aria-label={`${headings[action]}: ${title}`}>
      <Stack alignItems="center">
        <Icon name="apps" />
        <Stack grow={1}>
          <Text element="h3" variant="h6">
            {headings[action]}: {title}
          </Text>
        </Stack>
        <Badge className={styles.badge} {...badges[state]} />
      </Stack>
      <Facts facts={{ Folder: proposal.folder, 'Based on version': proposal.version?.toString() }} />
      <ul className={styles.changes}>
        {proposal.changes.map(({ kind, what, before, after }, i) => (
          <li key={i}>
            <Text weight="medium">{kinds[kind]}</Text> {what}
            {before && <del className={styles.before}>{before.replace(/^/gm, '− ')}</del>}
            {after && <ins className={styles.after}>{after.replace(/^/gm, '+ ')}</ins>}
          </li>
        ))}
      </ul>
      {proposal.warnings?.map((warning) => (
        <Alert key={warning} severity="warning" title={warning} bottomSpacing={0} />
      ))}
      {error && state === 'pending' && <Alert title={error} bottomSpacing={0} />}
      {open && !host.inGrafana && (
        <Text color="secondary">SRELens cannot act as you in Grafana from here. {byHand[action]}</Text>
      )}
      {open && host.inGrafana && deletes && (
        <Field label="Type the dashboard's title to confirm" noMargin>
          <Input
            id={inputId}
            value={typed}
            autoComplete="off"
            onChange={(event) => setTyped(event.currentTarget.value)}
          />
        </Field>
      )}
      <Stack alignItems="center" wrap>
        {open && (
          <>
            {!host.inGrafana && !deletes && (
              <Button icon="download-alt" onClick={() => downloadProposal(proposal)}>
                Download
              </Button>
            )}
            {host.inGrafana && (
              <Button
                variant={deletes ? 'destructive' : 'primary'}
                disabled={busy || (deletes && typed.trim().normalize() !== title.trim().normalize())}
                onClick={() => decide('applied')}
              >
                Apply
              </Button>
            )}
            <Button variant="secondary" disabled={busy} onClick={() => decide('discarded')}>
              Discard
            </Button>
          </>
        )}
        {link && (
          <TextLink href={link} external inline={false}>
            Open dashboard
          </TextLink>
        )}
      </Stack>
    </div>
  );
}

const getStyles = (theme: GrafanaTheme2) => {
  const line = css({
    display: 'block',
    marginTop: 2,
    padding: theme.spacing(0.25, 1),
    fontFamily: theme.typography.fontFamilyMonospace,
    fontSize: theme.typography.bodySmall.fontSize,
    textDecoration: 'none',
    whiteSpace: 'pre-wrap',
  });
  return {
    card: css(card(theme), { outline: 0, '> :empty': { display: 'none' } }),
    badge: css({ flexShrink: 0 }),
    changes: css({ listStyle: 'none', 'li + li': { marginTop: theme.spacing(1) } }),
    before: css(line, { background: theme.colors.error.transparent }),
    after: css(line, { background: theme.colors.success.transparent }),
  };
};
