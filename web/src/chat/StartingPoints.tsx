import { host } from '#host';
import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Alert, Button, Icon, Stack, Text, useStyles2 } from '@grafana/ui';
import { keepPreviousData } from '@tanstack/react-query';
import { api, body } from '../api/client';
import { describeError, type ApiError } from '../api/error';
import { useQuery } from '../api/query';
import type { Context, Me, Schemas } from '../api/types';
import { formatLabels } from '../format';
import { type Prefill } from '../routes';
import { formatTime, formatWindow, timeZone } from '../time';
import { Section } from '../ui/Section';
import { card } from '../ui/styles';
import { onsetOf, questionAboutAlert } from './context';
import { ModelNotice } from './Notices';
import { Pickers } from './Pickers';

type FiringAlert = Schemas['StartingPoints']['alerts'][number];

const maxAlerts = 6;
const maxServices = 12;

interface Props {
  me?: Me;
  context: Context;
  refusal?: ApiError;
  onChange: (draft: Prefill) => void;
  onInvestigate: () => void;
}

/** The empty page. Its alerts and services fill in the question; they never send it. */
export function StartingPoints({ me, context, refusal, onChange, onInvestigate }: Props) {
  const styles = useStyles2(getStyles);
  const { scope } = context;
  const query = { scope: Object.entries(scope ?? {}).map((pair) => pair.join('=')), timezone: timeZone() };
  const { data: points, error } = useQuery({
    queryKey: ['starting points', query],
    queryFn: ({ signal }) => body(api.GET('/starting-points', { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  const offer = (question: string, more: Context) => {
    onChange({ question, context: { ...context, ...more } });
    document.getElementById('srelens-question')?.focus();
  };
  const offerAlert = ({ name, labels, since, ...alert }: FiringAlert) =>
    offer(questionAboutAlert(name, since), {
      ...onsetOf(since),
      alert: name,
      // The backend reads these from the labels, and forgives a name that the telemetry lacks.
      service: undefined,
      scope: Object.fromEntries(Object.entries(scope ?? {}).filter(([key]) => !alert.scope?.[key])),
      labels,
    });

  return (
    <div className={styles.page}>
      <Stack alignItems="center" gap={2}>
        <img src={host.href(host.paths.logo)} alt="" width={44} height={44} />
        <div>
          <Text element="h2">What went wrong?</Text>
          <Text color="secondary">
            SRELens looks through metrics, logs, traces and profiles, and shows its evidence.
          </Text>
        </div>
      </Stack>
      {me && <ModelNotice me={me} />}
      <div className={styles.card}>
        <Pickers
          points={points}
          context={context}
          refusal={refusal}
          onChange={(changed) => onChange({ context: changed })}
        />
        <Stack alignItems="center" gap={2} wrap>
          <Button icon="search" onClick={onInvestigate}>
            Investigate
          </Button>
          <Text variant="bodySmall" color="secondary">
            Ranks likely causes without a model, and uses no tokens.
            {points?.coverage && ` The recorded data covers ${formatWindow(points.coverage)}.`}
          </Text>
        </Stack>
      </div>
      {error && (
        <Alert severity="warning" title="Alerts and services could not be listed" bottomSpacing={0}>
          {describeError(error)}
        </Alert>
      )}
      {points && points.alerts.length > 0 && (
        <Section title={`Firing alerts (${points.alerts.length})`}>
          {points.alerts.slice(0, maxAlerts).map((alert, i) => (
            <button key={i} type="button" className={styles.alert} onClick={() => offerAlert(alert)}>
              <Icon name="bell" />
              <span>
                <Text weight="medium">{alert.name}</Text>{' '}
                <Text color="secondary">{alert.summary ?? alert.service ?? formatLabels(alert.labels)}</Text>
              </span>
              <time dateTime={alert.since}>since {formatTime(alert.since)}</time>
            </button>
          ))}
        </Section>
      )}
      {points && points.services.length > 0 && (
        <Section title="Ask about a service">
          <Stack wrap>
            {points.services.slice(0, maxServices).map((service) => (
              <Button
                key={service}
                size="sm"
                variant="secondary"
                onClick={() => offer(`Is anything wrong with ${service}?`, { service })}
              >
                {service}
              </Button>
            ))}
          </Stack>
        </Section>
      )}
      {points?.not_checked && (
        <Text variant="bodySmall" color="secondary">
          Not checked: {points.not_checked.join('; ')}
        </Text>
      )}
    </div>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  page: css({
    display: 'grid',
    gridTemplateColumns: 'minmax(0, 1fr)',
    gap: theme.spacing(3),
    padding: theme.spacing(2, 0),
    [theme.breakpoints.up('md')]: { paddingTop: '6vh' },
  }),
  card: card(theme),
  alert: css({
    display: 'flex',
    flexWrap: 'wrap',
    alignItems: 'center',
    gap: theme.spacing(0, 1.5),
    padding: theme.spacing(1.5, 2),
    border: 0,
    borderRadius: theme.shape.radius.default,
    background: theme.colors.background.secondary,
    textAlign: 'left',
    '&:hover': { background: theme.colors.emphasize(theme.colors.background.secondary, 0.03) },
    svg: { color: theme.colors.error.text },
    '> span': { flex: '1 1 220px' },
    time: { ...theme.typography.bodySmall, color: theme.colors.text.secondary },
  }),
});
