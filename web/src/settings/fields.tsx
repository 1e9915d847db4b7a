import { css } from '@emotion/css';
import { Checkbox, Input, RadioButtonGroup, TagsInput } from '@grafana/ui';
import { useId } from 'react';
import { listAt, textAt, valueAt } from '../json';
import { CodeArea } from '../ui/CodeArea';
import { useForm } from './form';
import { Setting } from './Setting';

export interface SettingProps {
  /** Where the value is in jsonData. */
  path: string;
  label: string;
  hint?: string;
}

/** `fallback` is the default, shown while the field is empty unless it is 0. If it is a number, the value is saved as one. */
export function TextSetting({ path, label, hint, fallback }: SettingProps & { fallback?: string | number }) {
  const { draft, set } = useForm();
  const read = (text: string) => (typeof fallback === 'number' && String(Number(text)) === text ? Number(text) : text);
  const zero = fallback && /^0+[a-z]*$/i.test(textAt(draft.json, path));
  return (
    <Setting paths={[path]} label={label} hint={zero ? `0 means the default, ${fallback.toLocaleString('en')}.` : hint}>
      <Input
        id={useId()}
        value={textAt(draft.json, path)}
        placeholder={fallback ? String(fallback) : undefined}
        spellCheck={false}
        autoComplete="off"
        onChange={(event) => set(path, read(event.currentTarget.value))}
        onBlur={(event) => set(path, read(event.currentTarget.value.trim()))}
      />
    </Setting>
  );
}

/** Certificates in PEM. By default, those of a private authority. */
export function CertificateSetting({
  path,
  label = 'CA certificate',
  hint = 'If a private authority signed the server’s certificate.',
}: Partial<SettingProps> & { path: string }) {
  const { draft, set } = useForm();
  return (
    <Setting paths={[path]} label={label} hint={hint}>
      <CodeArea
        id={useId()}
        rows={3}
        placeholder="-----BEGIN CERTIFICATE-----"
        value={textAt(draft.json, path)}
        onChange={(event) => set(path, event.currentTarget.value)}
      />
    </Setting>
  );
}

/** Several names may be typed at once, unless an item is taken `whole`, with its spaces and commas. */
export function ListSetting({ path, label, hint, whole }: SettingProps & { whole?: boolean }) {
  const { draft, set } = useForm();
  const split = (tag: string) => (whole ? [tag] : tag.split(/[\s,]+/).filter(Boolean));
  return (
    <Setting paths={[path]} label={label} hint={hint}>
      <TagsInput
        id={useId()}
        tags={listAt(draft.json, path).filter((item) => typeof item === 'string')}
        placeholder="Type, then press Enter"
        addOnBlur
        autoColors={false}
        onChange={(tags) => set(path, [...new Set(tags.flatMap(split))])}
      />
    </Setting>
  );
}

/** Labels, typed as name=value. */
export function LabelsSetting({ path, label, hint }: SettingProps) {
  const { draft, set } = useForm();
  const labels = (valueAt(draft.json, path) ?? {}) as Record<string, string>;
  const pairOf = (tag: string) => {
    const [name = '', ...value] = tag.split('=');
    return [name.trim(), value.join('=').trim()] as const;
  };
  return (
    <Setting paths={[path]} label={label} hint={hint}>
      <TagsInput
        id={useId()}
        tags={Object.entries(labels).map((pair) => pair.join('='))}
        placeholder="name=value, then Enter"
        addOnBlur
        autoColors={false}
        onChange={(tags) => set(path, Object.fromEntries(tags.map(pairOf)))}
      />
    </Setting>
  );
}

// Otherwise a narrow screen cuts each label down to a letter.
const wrapping = css({ flexWrap: 'wrap' });

/** One of a few values, by label. The first is the default. */
export function ChoiceSetting({ path, label, hint, choices }: SettingProps & { choices: Record<string, string> }) {
  const { draft, set } = useForm();
  const options = Object.entries(choices).map(([name, value]) => ({ label: name, value }));
  return (
    <Setting paths={[path]} label={label} hint={hint}>
      <RadioButtonGroup
        aria-label={label}
        className={wrapping}
        options={options}
        value={textAt(draft.json, path) || options[0]?.value}
        onChange={(value) => set(path, value)}
      />
    </Setting>
  );
}

export function Tick({ checked, onChange, label, hint }: TickProps) {
  return (
    <div>
      <Checkbox
        label={label}
        description={hint}
        value={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
    </div>
  );
}

interface TickProps extends Omit<SettingProps, 'path'> {
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function TickSetting({ path, fallback = false, ...words }: SettingProps & { fallback?: boolean }) {
  const { draft, set } = useForm();
  const checked = Boolean(valueAt(draft.json, path) ?? fallback);
  return <Tick {...words} checked={checked} onChange={(value) => set(path, value)} />;
}
