import { dateTimeFormat } from '@grafana/data';
import { host } from '#host';

/** The IANA name of the zone in the user's preferences. */
export function timeZone(): string {
  const zone = host.user().timezone;
  if (!zone || zone === 'browser') return Intl.DateTimeFormat().resolvedOptions().timeZone;
  return zone === 'utc' ? 'UTC' : zone;
}

export function formatTime(time: string | number, format = 'MMM D, HH:mm'): string {
  return dateTimeFormat(time, { timeZone: timeZone(), format });
}

/** As in "Mar 2, 09:50 to 10:05 UTC". */
export function formatWindow({ from, to }: Record<'from' | 'to', string | number>): string {
  const sameDay = formatTime(from, 'YYYY-MM-DD') === formatTime(to, 'YYYY-MM-DD');
  return `${formatTime(from)} to ${formatTime(to, sameDay ? 'HH:mm z' : 'MMM D, HH:mm z')}`;
}
