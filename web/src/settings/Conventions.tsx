import { Button, Stack, Text } from '@grafana/ui';
import { keepPreviousData } from '@tanstack/react-query';
import { useId, useState } from 'react';
import { api, body } from '../api/client';
import { useQuery } from '../api/query';
import type { Schemas } from '../api/types';
import { listAt, withValue } from '../json';
import { Failure } from '../ui/Failure';
import { useAction } from '../ui/useAction';
import { WhenLoaded } from '../ui/WhenLoaded';
import { CodeArea } from '../ui/CodeArea';
import { useForm } from './form';
import { merge } from './merge';
import { Setting } from './Setting';
import { checkConventions, throwIfAny } from './store';

const example = `- uid: loki
  type: loki
  service_labels: [app]
  notes: Ignore lines about /healthz.`;

/** Datasources as YAML, or as JSON if the backend finds fault with them. */
async function asText(json: string): Promise<string> {
  return json === '[]' ? '' : ((await checkConventions(json)).yaml ?? json);
}

/** Edits the datasources as YAML. They come as JSON text, so that the backend is asked only when they change. */
export function Conventions({ json }: { json: string }) {
  const { draft } = useForm();
  const text = useQuery({
    queryKey: ['conventions', json],
    queryFn: () => asText(json),
    placeholderData: keepPreviousData,
  });
  return (
    <WhenLoaded what="the conventions" query={text}>
      {(yaml) => <Editor yaml={draft.conventions ?? yaml} />}
    </WhenLoaded>
  );
}

function Editor({ yaml }: { yaml: string }) {
  const { saved, draft, problems: marked, change, set } = useForm();
  // Other problems under datasources are about secrets, which have their own fields.
  const ownPaths = marked.map(({ path }) => path).filter((path) => /^datasources($|\.\d+\b)/.test(path));
  const { busy, error, run } = useAction();
  const [outcome, setOutcome] = useState('');
  const edit = (conventions: string) => change(() => ({ conventions }));
  const apply = (ask: () => Promise<Schemas['Conventions']>, done: string, replaces: boolean) =>
    run(async () => {
      setOutcome('');
      const { yaml: written = '', datasources, problems } = await ask();
      throwIfAny(problems);
      set('datasources', datasources);
      if (replaces) edit(written);
      setOutcome(done);
    });
  // The credential fields below follow the typed addresses. If this fails, Save reports it.
  const follow = async () => {
    if (draft.conventions === undefined) return;
    const { datasources } = (await checkConventions(yaml).catch(() => undefined)) ?? {};
    if (!datasources) return;
    change(({ json, conventions }) =>
      conventions === yaml ? { json: withValue(json, 'datasources', datasources) } : {},
    );
  };
  // What was typed stays, and what is detected joins it. An empty box starts afresh.
  const detect = async () => {
    const typed = await checkConventions(yaml);
    throwIfAny(typed.problems);
    const before = await checkConventions(JSON.stringify(listAt(saved.json, 'datasources')));
    const detected = await body(api.POST('/admin/conventions/detect'));
    const [base = {}, edited = {}, latest = {}] = [before, yaml.trim() ? typed : before, detected].map(
      ({ datasources }) => ({ datasources }),
    );
    return checkConventions(JSON.stringify(listAt(merge(base, edited, latest).json, 'datasources')));
  };
  return (
    <>
      <Setting paths={ownPaths} label="Conventions" hint="A YAML list. Comments are not kept: write them as notes.">
        <CodeArea
          id={useId()}
          rows={10}
          readOnly={busy}
          placeholder={example}
          value={yaml}
          onChange={(event) => {
            setOutcome('');
            edit(event.currentTarget.value);
          }}
          onBlur={() => void follow()}
        />
      </Setting>
      <Failure title="The conventions cannot be used" error={error} />
      <Stack alignItems="center" wrap>
        <Button
          variant="secondary"
          icon="check"
          disabled={busy}
          onClick={() => apply(() => checkConventions(yaml), 'The conventions are valid.', false)}
        >
          Validate
        </Button>
        <Button
          variant="secondary"
          icon="search"
          disabled={busy}
          onClick={() => apply(detect, 'Detected from the saved datasources. Review, then save.', true)}
        >
          Detect
        </Button>
        <Text role="status" color="secondary">
          {busy ? 'Working…' : outcome}
        </Text>
      </Stack>
    </>
  );
}
