import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Alert, Box, Button, ClipboardButton, ConfirmModal, Stack, Text, useStyles2 } from '@grafana/ui';
import { useEffect, useRef, useState } from 'react';
import { api, body } from '../api/client';
import type { Investigation, Me } from '../api/types';
import { Rating } from '../chat/Rating';
import { SeenBefore } from '../diagnosis/TeamKnowledge';
import { ThenAndNow } from '../diagnosis/ThenAndNow';
import { reportsOf } from '../diagnosis/trouble';
import { VerdictBadge } from '../diagnosis/Verdict';
import { href, navigate, paths } from '../routes';
import { formatTime } from '../time';
import { Bullets } from '../ui/Bullets';
import { Facts } from '../ui/Facts';
import { card } from '../ui/styles';
import { useAction } from '../ui/useAction';
import { Alerts } from './Alerts';
import { Annotate } from './Annotate';
import { Fix } from './Fix';
import { StatusBadge } from './status';

const refreshEveryMs = 30_000;
const awaitEveryMs = 2000;

const at = (time?: string) => time && formatTime(time, 'MMM D, HH:mm z');
const overview = (theme: GrafanaTheme2) => css(card(theme), { '> :empty': { position: 'absolute' } });

interface Props {
  investigation: Investigation;
  me?: Me;
  reload: () => Promise<void>;
}

/** What the latest check found, which would otherwise be at the foot of the page. */
function LatestCheck({ turns }: Pick<Investigation, 'turns'>) {
  const check = turns.findLast(({ kind }) => kind === 'check');
  const [report] = reportsOf(check?.steps ?? []);
  return (
    <div role="status">
      {check && report && (
        <Stack direction="column">
          <Stack alignItems="center" wrap>
            <Text weight="medium">Checked again on {at(check.started_at)}</Text>
            <VerdictBadge verdict={report.verdict} />
          </Stack>
          {report.then_and_now && <ThenAndNow figures={report.then_and_now} />}
        </Stack>
      )}
    </div>
  );
}

/** Where an investigation stands, and what a reader can do with it. */
export function Overview({ investigation, me, reload }: Props) {
  const { id, status, alerts, failure, notes, deliveries = [], verdict, feedback, similar, turns } = investigation;
  const { began, ended, ended_by: endedBy } = investigation;
  const params = { path: { id } };
  const { busy, error, run } = useAction();
  const [deleting, setDeleting] = useState(false);
  const [annotating, setAnnotating] = useState(false);
  const annotateButton = useRef<HTMLButtonElement>(null);
  const [checking, setChecking] = useState(false);
  // A queued check is awaited until the investigation changes.
  const [queuedAt, setQueuedAt] = useState<string>();
  const queued = queuedAt === investigation.updated_at;
  useEffect(() => {
    const timer = setInterval(() => void reload(), queued ? awaitEveryMs : refreshEveryMs);
    return () => clearInterval(timer);
  }, [reload, queued]);

  const check = async () => {
    if (checking || queued) return;
    setChecking(true);
    try {
      const { response } = await api.POST('/investigations/{id}/check', { params, parseAs: 'text' });
      if (response.status === 202) setQueuedAt(investigation.updated_at);
      else await reload();
    } finally {
      setChecking(false);
    }
  };
  const stopAnnotating = () => {
    setAnnotating(false);
    annotateButton.current?.focus();
  };
  const carryOn = async () => {
    const copy = await body(api.POST('/investigations/{id}/continue', { params }));
    navigate(paths.conversation(copy.conversation_id));
  };
  const remove = async () => {
    setDeleting(false);
    await api.DELETE('/investigations/{id}', { params });
    navigate(paths.investigations);
  };
  const signedIn = me !== undefined && !me.anonymous;
  const undelivered = deliveries.filter((delivery) => delivery.error);
  const action = { size: 'sm', variant: 'secondary' } as const;
  return (
    <Box paddingTop={2}>
      <section aria-label="Overview" className={useStyles2(overview)}>
        <Stack alignItems="center" wrap>
          <StatusBadge status={status} />
          {signedIn && turns.length > 0 && (
            <Button {...action} icon="comment-alt" disabled={busy} onClick={() => run(carryOn)}>
              Continue in chat
            </Button>
          )}
          {signedIn && (verdict ?? (alerts && !alerts[0]?.untracked)) && (
            // It is never disabled, which would drop the keyboard's focus for as long as a check takes.
            <Button {...action} icon={checking || queued ? 'spinner' : 'sync'} onClick={() => run(check)}>
              {checking || queued ? 'Checking…' : verdict ? 'Check again' : 'Try again'}
            </Button>
          )}
          {signedIn && began && (
            <Button
              {...action}
              ref={annotateButton}
              icon="apps"
              aria-expanded={annotating}
              onClick={() => setAnnotating(!annotating)}
            >
              Mark on a dashboard
            </Button>
          )}
          <ClipboardButton {...action} icon="link" getText={() => location.origin + href(paths.investigation(id))}>
            Copy link
          </ClipboardButton>
          {signedIn && (me.role === 'Admin' || me.login === investigation.owner) && (
            <Button {...action} fill="text" icon="trash-alt" onClick={() => setDeleting(true)}>
              Delete
            </Button>
          )}
        </Stack>
        {error && <Alert title={error} bottomSpacing={0} />}
        {failure && <Alert title={failure} bottomSpacing={0} />}
        {annotating && <Annotate id={id} version={investigation.updated_at} onClose={stopAnnotating} />}
        {verdict && (
          <Text element="p" weight="medium">
            {feedback?.verdict === 'wrong' && 'Marked wrong: '}
            {investigation.finding}
          </Text>
        )}
        {began && <Facts facts={{ Began: at(began), Ended: at(ended) ?? (endedBy && `by ${at(endedBy) ?? ''}`) }} />}
        <LatestCheck turns={turns} />
        {alerts && <Alerts alerts={alerts} />}
        {notes && <Text color="secondary">{notes.join(' ')}</Text>}
        {undelivered.length > 0 && (
          <Alert severity="warning" title="Not every message was delivered" bottomSpacing={0}>
            <Bullets
              items={undelivered.map(
                (each) => `${formatTime(each.time, 'HH:mm z')}, to ${each.receiver}: ${each.error ?? ''}`,
              )}
            />
          </Alert>
        )}
        {similar && <SeenBefore similar={similar} />}
        {signedIn && verdict && (
          <Rating
            feedback={feedback}
            onRate={(rating) => api.PUT('/investigations/{id}/feedback', { params, body: rating }).then(reload)}
          />
        )}
        {signedIn ? (
          <Fix investigation={investigation} reload={reload} />
        ) : (
          investigation.resolution && <Text>Fixed by: {investigation.resolution.text}</Text>
        )}
        <ConfirmModal
          isOpen={deleting}
          title="Delete investigation"
          body="It is deleted for everyone, and no longer offered when something like it happens."
          confirmText="Delete"
          onConfirm={() => run(remove)}
          onDismiss={() => setDeleting(false)}
        />
      </section>
    </Box>
  );
}
