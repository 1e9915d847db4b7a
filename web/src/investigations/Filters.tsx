import { css } from '@emotion/css';
import { host } from '#host';
import { Combobox, Field } from '@grafana/ui';
import type { Schemas } from '../api/types';
import { paths, useLocation } from '../routes';
import { statuses, type Status } from './status';

const names = ['alert', 'service', 'kind', 'label', 'status'] as const;

export type Filter = Partial<Record<(typeof names)[number], string>> & { status?: Status };

/** The filter is in the address, so that it can be shared, and Back returns to it. */
export function useFilter(): [Filter, (change: Filter) => void] {
  const search = new URLSearchParams(useLocation().search);
  const known = (name: string, value: string) => name !== 'status' || Object.hasOwn(statuses, value);
  const filter = Object.fromEntries(
    names.flatMap((name) => {
      const value = search.get(name);
      return value && known(name, value) ? [[name, value]] : [];
    }),
  );
  const change = (changed: Filter) => {
    for (const [name, value] of Object.entries<string | undefined>(changed)) {
      if (value) search.set(name, value);
      else search.delete(name);
    }
    host.history.replace(`${paths.investigations}?${search.toString()}`);
  };
  return [filter, change];
}

const faultKinds: Record<Schemas['FaultKind'], string> = {
  bad_release: 'Bad release',
  connection_pool: 'Connection pool',
  control_plane: 'Control plane',
  cpu: 'CPU',
  credentials: 'Credentials',
  disk: 'Disk',
  down: 'Down',
  errors: 'Errors',
  image_pull: 'Image pull',
  lock: 'Lock',
  memory: 'Memory',
  missing_reference: 'Missing reference',
  network: 'Network',
  node: 'Node',
  port_conflict: 'Port conflict',
  probe: 'Probe',
  quota: 'Quota',
  restart_loop: 'Restart loop',
  scaled_to_zero: 'Scaled to zero',
  service_routing: 'Service routing',
  slow: 'Slow',
  traffic_surge: 'Traffic surge',
  unknown: 'Unknown',
  unschedulable: 'Unschedulable',
  volume: 'Volume',
  wrong_address: 'Wrong address',
};

const row = css({ display: 'flex', flexWrap: 'wrap', gap: 12, '> *': { flex: '1 1 140px', minWidth: 0 } });

const offer = (values: Array<string | undefined>) =>
  [...new Set(values)]
    .filter((value) => value !== undefined)
    .sort()
    .map((value) => ({ label: value, value }));

interface Props {
  filter: Filter;
  /** Their services and labels are offered. Any other can be typed. */
  items?: Array<Schemas['InvestigationSummary']>;
  onChange: (change: Filter) => void;
}

export function Filters({ filter, items = [], onChange }: Props) {
  const labels = items.flatMap(({ alert }) => Object.entries(alert?.labels ?? {}).map((pair) => pair.join('=')));
  const fields = [
    {
      name: 'status',
      label: 'Status',
      placeholder: 'Any',
      options: (['open', 'resolved', 'failed', 'closed'] as const).map((value) => ({
        label: statuses[value].text,
        value,
      })),
    },
    {
      name: 'service',
      label: 'Service',
      placeholder: 'Any',
      options: offer(items.flatMap(({ service, cause }) => [service, cause?.service])),
    },
    {
      name: 'kind',
      label: 'Kind of fault',
      placeholder: 'Any',
      options: Object.entries(faultKinds).map(([value, label]) => ({ label, value })),
    },
    { name: 'label', label: 'Alert label', placeholder: 'name=value', options: offer(labels) },
  ] as const;
  return (
    <div className={row}>
      {fields.map(({ name, label, ...field }) => (
        <Field key={name} label={label} noMargin>
          <Combobox
            {...field}
            id={`srelens-filter-${name}`}
            isClearable
            createCustomValue={name === 'service' || name === 'label'}
            value={filter[name] ?? null}
            onChange={(option) => onChange({ [name]: option?.value.trim() })}
          />
        </Field>
      ))}
    </div>
  );
}
