import { Button, Field } from '@grafana/ui';
import { useId } from 'react';
import { api, body } from '../api/client';
import { useQuery } from '../api/query';
import { textAt, valueAt } from '../json';
import { Disclosure } from '../ui/Disclosure';
import { WhenLoaded } from '../ui/WhenLoaded';
import { CodeArea } from '../ui/CodeArea';
import { useForm } from './form';
import { Group } from './layout';

export function PromptSection() {
  const { draft, set } = useForm();
  const prompts = useQuery({
    queryKey: ['prompts'],
    queryFn: ({ signal }) => body(api.GET('/admin/prompt', { signal })),
  });
  const builtIn = prompts.data?.default_base;
  const custom = valueAt(draft.json, 'prompt.base') !== undefined;
  // Until it is edited, the prompt is not saved, so it follows the plugin's upgrades. A space keeps the box empty.
  const edit = (text: string) => set('prompt.base', text === builtIn ? undefined : text || ' ');
  return (
    <Group
      title="Prompt"
      about="The model reads the base prompt, the datasources' conventions, then the user's context."
    >
      <Field
        label="Base prompt"
        description={
          custom || builtIn
            ? `${custom ? 'Edited' : 'The default'}. The rules on citations and untrusted text always follow it.`
            : 'The default is in use. It can be edited once it has been read.'
        }
        disabled={!custom && !builtIn}
        noMargin
      >
        <CodeArea
          id={useId()}
          rows={10}
          value={custom ? textAt(draft.json, 'prompt.base').replace(/^ $/, '') : (builtIn ?? '')}
          onChange={(event) => edit(event.currentTarget.value)}
          onBlur={(event) => event.currentTarget.value.trim() || set('prompt.base', undefined)}
        />
      </Field>
      <div>
        <Button variant="secondary" icon="history" disabled={!custom} onClick={() => set('prompt.base', undefined)}>
          Reset to default
        </Button>
      </div>
      <Disclosure label="The assembled prompt">
        <WhenLoaded what="the prompt" query={prompts}>
          {({ assembled }) => (
            <Field label="As the model gets it for you, with the saved settings" noMargin>
              <CodeArea id="srelens-assembled-prompt" rows={20} readOnly value={assembled} />
            </Field>
          )}
        </WhenLoaded>
      </Disclosure>
    </Group>
  );
}
