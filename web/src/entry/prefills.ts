import {
  dateTime,
  isDateTime,
  rangeUtil,
  type DateTime,
  type RawTimeRange,
  type ScopedVars,
  type TimeRange,
} from '@grafana/data';
import type { Context } from '../api/types';
import { onsetOf, questionAboutAlert } from '../chat/context';
import { paths, type Prefill } from '../routes';

/** The fields in which Prometheus, Loki, Tempo and Pyroscope keep a query. */
interface Target {
  hide?: boolean;
  datasource?: { uid?: string } | null;
  expr?: unknown;
  query?: unknown;
  labelSelector?: unknown;
  profileTypeId?: string;
}

interface ExploreContext {
  /** Missing for a panel without queries, whatever Grafana's types say. */
  targets?: Target[];
  timeRange: RawTimeRange;
  timeZone: string;
}

export interface PanelContext extends ExploreContext {
  id: number;
  title: string;
  dashboard: { uid?: string | null };
  scopedVars?: ScopedVars;
}

interface AlertContext {
  rule?: { name: string };
  instance: { labels: Record<string, string>; state: string; activeAt?: string };
}

function queriesOf(targets: Target[] = []): Context['queries'] {
  return targets.flatMap(({ hide, datasource, expr, query, labelSelector, profileTypeId = '' }) => {
    const text = expr ?? query ?? labelSelector;
    if (hide || typeof text !== 'string' || text.trim() === '') return [];
    return [{ datasource: datasource?.uid, query: profileTypeId + text }];
  });
}

/** A picked range as the backend takes it. Only plain relative times stay relative. */
function contextOfRange(range: TimeRange): Pick<Context, 'from' | 'to'> {
  if (!range.from.isValid() || !range.to.isValid()) return { from: undefined, to: undefined };
  const text = (raw: DateTime | string, time: DateTime) =>
    !isDateTime(raw) && /^now(-\d+[mhd])?$/.test(raw) ? raw : time.toISOString();
  return { from: text(range.raw.from, range.from), to: text(range.raw.to, range.to) };
}

function viewOf({ targets, timeRange, timeZone }: ExploreContext): Context {
  const parse = (time: RawTimeRange['from']) =>
    isDateTime(time) || time.startsWith('now') ? time : dateTime(/^\d+$/.test(time) ? Number(time) : time);
  const raw = { from: parse(timeRange.from), to: parse(timeRange.to) };
  // A range such as "today" is in the dashboard's zone, which may not be the user's.
  return { ...contextOfRange(rangeUtil.convertRawToRange(raw, timeZone)), queries: queriesOf(targets) };
}

/** The dashboard's variables are in its address. A repeated panel has its own value of one. */
function variablesOf(search: URLSearchParams, scoped: ScopedVars = {}): Record<string, string> {
  const chosen = [...search.keys()].filter((key) => key.startsWith('var-'));
  const repeated = Object.entries(scoped).filter(([name]) => !name.startsWith('__'));
  return Object.fromEntries([
    ...chosen.map((key) => [key.slice('var-'.length), search.getAll(key).join(',')] as const),
    ...repeated.map(([name, variable]) => [name, String(variable?.value)] as const),
  ]);
}

export function fromPanel(panel: PanelContext, search: URLSearchParams): Prefill {
  return {
    question: `What explains what ${panel.title ? `the panel "${panel.title}"` : 'this panel'} shows?`,
    context: {
      ...viewOf(panel),
      dashboard_uid: panel.dashboard.uid || undefined,
      panel_id: panel.id,
      panel_title: panel.title || undefined,
      variables: variablesOf(search, panel.scopedVars),
    },
  };
}

export function fromExplore(pane: ExploreContext): Prefill {
  return { question: 'What explains the results of these queries?', context: viewOf(pane) };
}

export function fromAlert({ rule, instance: { labels, state, activeAt } }: AlertContext): Prefill {
  const alert = rule?.name ?? labels.alertname ?? 'this alert';
  // Grafana's rules say Alerting, and a datasource's say firing. One that never fired is active since the year 1.
  const firing = /^(alerting|firing)/i.test(state) && activeAt && dateTime(activeAt).valueOf() > 0;
  return {
    question: firing ? questionAboutAlert(alert, activeAt) : `Is anything wrong with what ${alert} watches?`,
    context: {
      ...(firing && onsetOf(activeAt)),
      alert,
      labels: Object.fromEntries(Object.entries(labels).filter(([name]) => !name.startsWith('__'))),
    },
  };
}

// Proxies commonly refuse a request line of 8 KiB, and the backend a context of 8,000 bytes.
const maxPathLength = 7000;

/** The path to the chat page, without the last queries, and then the labels, that make it too long. */
export function pathOf({ question, context = {} }: Prefill): string {
  const queries = [...(context.queries ?? [])];
  const path = (rest: Context) => paths.prefilled({ question, context: { ...rest, queries } });
  while (path(context).length > maxPathLength && queries.length > 0) queries.pop();
  return path(path(context).length > maxPathLength ? { ...context, variables: undefined, labels: undefined } : context);
}
