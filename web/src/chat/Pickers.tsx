import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Combobox, Field, FieldValidationMessage, Input, useStyles2 } from '@grafana/ui';
import { useEffect } from 'react';
import { describeError, type ApiError } from '../api/error';
import type { Context, Schemas } from '../api/types';
import { timeZone } from '../time';
import { asTyped } from './context';

const rowStyle = (theme: GrafanaTheme2) =>
  css({
    display: 'flex',
    flexWrap: 'wrap',
    gap: 12,
    '> *': { flex: '1 1 150px', minWidth: 0 },
    // From and To need room for a date with seconds.
    '> :nth-of-type(-n + 2)': { flexBasis: 185, [theme.breakpoints.down('sm')]: { flexBasis: '100%' } },
  });

// The message stands under all the fields, so its arrow would point at the wrong one.
const withoutArrow = css({ '[role=alert]::before': { display: 'none' } });

const options = (values: string[] = []) => values.map((value) => ({ label: value, value }));

const ends = [
  { end: 'from', label: 'From', placeholder: 'Find the incident' },
  { end: 'to', label: 'To', placeholder: 'now' },
] as const;

const recentTimes = ['now-15m', 'now-1h', 'now-3h', 'now-6h', 'now-24h'];

interface Props {
  points?: Schemas['StartingPoints'];
  context: Context;
  /** The backend's refusal of one of these values. */
  refusal?: ApiError;
  onChange: (context: Context) => void;
}

/** Narrows where and when to look. Each may stay empty. The backend reads the times, so all its forms work. */
export function Pickers({ points, context, refusal, onChange }: Props) {
  useEffect(() => {
    if (refusal)
      document
        .querySelector<HTMLElement>(`input[id^=srelens-${refusal.field === 'window' ? 'from' : String(refusal.field)}]`)
        ?.focus();
  }, [refusal]);
  const setScope = (key: string, value?: string) => {
    const others = Object.entries(context.scope ?? {}).filter(([other]) => other !== key);
    onChange({ ...context, scope: Object.fromEntries(value ? [...others, [key, value]] : others) });
  };
  return (
    <div className={withoutArrow} role="group" aria-label="Where and when to look">
      <div className={useStyles2(rowStyle)}>
        {ends.map(({ end, label, placeholder }) => (
          <Field key={end} label={label} invalid={refusal?.field === 'window'} noMargin>
            <Input
              id={`srelens-${end}`}
              list={end === 'from' ? 'srelens-times' : undefined}
              autoComplete="off"
              placeholder={placeholder}
              title={`Such as 09:50, yesterday 14:00, 2026-03-02 09:50 or now-1h, in ${timeZone()}`}
              value={asTyped(context[end])}
              onChange={(event) => onChange({ ...context, [end]: event.currentTarget.value || undefined })}
            />
          </Field>
        ))}
        <Field label="Service" invalid={refusal?.field === 'service'} noMargin>
          <Combobox
            id="srelens-service"
            placeholder="All services"
            isClearable
            createCustomValue
            options={options(points?.services)}
            value={context.service ?? null}
            onChange={(option) => onChange({ ...context, service: option?.value })}
          />
        </Field>
        {Object.entries(points?.scopes ?? {}).map(([key, values]) => (
          <Field
            key={key}
            label={key.charAt(0).toUpperCase() + key.slice(1)}
            invalid={refusal?.field === 'scope' && key in (context.scope ?? {})}
            noMargin
          >
            <Combobox
              id={`srelens-scope-${key}`}
              placeholder={points?.default_scope?.[key] ?? 'Any'}
              isClearable
              options={options(values)}
              value={context.scope?.[key] ?? null}
              onChange={(option) => setScope(key, option?.value)}
            />
          </Field>
        ))}
      </div>
      <datalist id="srelens-times">
        {recentTimes.map((time) => (
          <option key={time} value={time} />
        ))}
      </datalist>
      {refusal && <FieldValidationMessage>{describeError(refusal)}</FieldValidationMessage>}
    </div>
  );
}
