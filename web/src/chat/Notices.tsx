import { Alert, Button, Stack, TextLink } from '@grafana/ui';
import { ApiError, describeError } from '../api/error';
import type { Me } from '../api/types';
import { href, paths } from '../routes';
import { formatTime } from '../time';

const resets = (time: string) => `It resets at ${formatTime(time, 'HH:mm:ss z [on] MMM D')}.`;

/** What is not working now, whatever the user does. */
export function StatusBanners({ me }: { me: Me }) {
  if (me.pause_unknown) {
    return (
      <Alert severity="warning" title="Storage is unavailable" bottomSpacing={1}>
        SRELens cannot tell whether it is paused. You can ask once storage is back, or an administrator resumes it.
      </Alert>
    );
  }
  return (
    <>
      {me.storage === 'degraded' && (
        <Alert severity="warning" title="Storage is unavailable" bottomSpacing={1}>
          You can still ask, but without history or personal context, and answers are saved only once it is back.
        </Alert>
      )}
      {me.paused && <Alert severity="warning" title="An administrator has paused SRELens" bottomSpacing={1} />}
    </>
  );
}

/** Why a question cannot reach the model, if it cannot. */
export function ModelNotice({ me }: { me: Me }) {
  if (!me.model_configured) {
    return (
      <Alert severity="info" title="No model is set up" bottomSpacing={0}>
        Investigate works without one. Questions need{' '}
        {me.role === 'Admin' ? (
          <TextLink href={href(paths.configuration)}>a model</TextLink>
        ) : (
          'an administrator to add one'
        )}
        .
      </Alert>
    );
  }
  if (me.quota.remaining_tokens > 0) return null;
  return (
    <Alert severity="warning" title="Your token quota is spent" bottomSpacing={0}>
      {resets(me.quota.resets_at)} Investigate needs no tokens.
    </Alert>
  );
}

/** The words of a notice, and beside them Investigate, where it can be offered. */
export function InvestigateOffer({ children, onInvestigate }: { children: string; onInvestigate?: () => void }) {
  return (
    <Stack alignItems="center" justifyContent="space-between" wrap>
      <span>{children}</span>
      {onInvestigate && (
        <Button size="sm" icon="search" onClick={onInvestigate}>
          Investigate
        </Button>
      )}
    </Stack>
  );
}

interface RefusalProps {
  refusal: unknown;
  onInvestigate: () => void;
  onDismiss: () => void;
}

/** Why a request started nothing, with Investigate where that would still work. */
export function Refusal({ refusal, onInvestigate, onDismiss }: RefusalProps) {
  const error = refusal instanceof ApiError ? refusal : undefined;
  const outOfTokens = error?.limit === 'daily_tokens';
  const usedUp = outOfTokens
    ? 'Your token quota for today is spent.'
    : 'You have sent too many requests for one minute.';
  const needsNoModel = outOfTokens || error?.code === 'not_configured';
  return (
    <Alert
      severity={error?.resetsAt ? 'warning' : 'error'}
      title={error?.resetsAt ? 'You have reached a limit' : 'That did not go through'}
      bottomSpacing={1}
      onRemove={onDismiss}
    >
      <InvestigateOffer onInvestigate={needsNoModel ? onInvestigate : undefined}>
        {/* The backend's own words give the time in the quota's zone, not the user's. */}
        {error?.resetsAt ? `${usedUp} ${resets(error.resetsAt)}` : describeError(refusal)}
      </InvestigateOffer>
    </Alert>
  );
}
