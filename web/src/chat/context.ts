import { rangeUtil } from '@grafana/data';
import type { Context } from '../api/types';
import { formatLabels } from '../format';
import { formatTime, formatWindow, timeZone } from '../time';

/** One thing that goes with a question, in words, and the fields that hold it. */
interface ContextFact {
  name: string;
  value: string;
  fields: Array<keyof Context>;
}

// What a link or a time range gives. Anything else was typed, and only the backend can read it.
const instant = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$|^\d{13}$/;

const timeOf = (text: string) => (/^\d+$/.test(text) ? Number(text) : text);

/** A time as the user would type it. */
export function asTyped(time = ''): string {
  if (!instant.test(time)) return time;
  return formatTime(timeOf(time), 'YYYY-MM-DD HH:mm:ss').replace(/:00$/, '');
}

function describeRange(context: Context): string | undefined {
  const { from, to = 'now' } = context;
  if (!from) return context.to && `until ${asTyped(to)}`;
  if (instant.test(from) && instant.test(to)) return formatWindow({ from: timeOf(from), to: timeOf(to) });
  const recent = /^now-\d+[mhd]$/.test(from) && to === 'now';
  return recent ? rangeUtil.describeTimeRange({ from, to }, timeZone()) : `${asTyped(from)} to ${asTyped(to)}`;
}

// These are removed with the dashboard, whose permissions say who may read them.
const ofPanel = ['panel_id', 'panel_title', 'variables', 'queries'] as const;

/** Everything in a context, so that nothing is sent unseen. */
export function contextFacts(context: Context): ContextFact[] {
  const facts: Array<Omit<ContextFact, 'value'> & { value?: string }> = [
    { name: 'Alert', value: context.alert, fields: ['alert', 'labels'] },
    { name: 'Service', value: context.service, fields: ['service'] },
    { name: 'Scope', value: formatLabels(context.scope), fields: ['scope'] },
    { name: 'Time', value: describeRange(context), fields: ['from', 'to'] },
    { name: 'Dashboard', value: context.dashboard_uid, fields: ['dashboard_uid', ...ofPanel] },
    { name: 'Panel', value: context.panel_title ?? context.panel_id?.toString(), fields: ['panel_title', 'panel_id'] },
    { name: 'Variables', value: formatLabels(context.variables), fields: ['variables'] },
    { name: 'Labels', value: formatLabels(context.labels), fields: ['labels'] },
    { name: 'Queries', value: context.queries?.map(({ query }) => query).join('; '), fields: ['queries'] },
  ];
  return facts.filter((fact): fact is ContextFact => Boolean(fact.value));
}

export function questionAboutAlert(name: string, firingSince: string): string {
  return `Why has ${name} been firing since ${formatTime(firingSince, 'YYYY-MM-DD HH:mm')}?`;
}

const minute = 60_000;

/** The time around an alert's start. A rule waits before it fires, so the trouble is older than the alert. */
export function onsetOf(firingSince: string): Pick<Context, 'from' | 'to'> {
  const began = Date.parse(firingSince);
  const end = began + 15 * minute;
  return {
    from: new Date(began - 5 * minute).toISOString(),
    to: end < Date.now() ? new Date(end).toISOString() : 'now',
  };
}
