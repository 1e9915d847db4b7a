import { Text } from '@grafana/ui';
import { api, body } from '../src/api/client';
import { useQuery } from '../src/api/query';
import { Group } from '../src/settings/layout';
import { StatusSection } from '../src/settings/StatusSection';
import { Code } from '../src/ui/Code';
import { Failure } from '../src/ui/Failure';
import { WhenLoaded } from '../src/ui/WhenLoaded';

const loadSettings = () => body(api.GET('/admin/settings'));

export function SetupPage() {
  return (
    <>
      <StatusSection unsaved={false} />
      <Group title="Settings" about="They come from a file, which is read again when it changes. Secrets are hidden.">
        <WhenLoaded what="the settings" query={useQuery({ queryKey: ['settings'], queryFn: loadSettings })}>
          {({ file, yaml, problems }) => (
            <>
              <Failure title="The file's latest version is not in force" error={problems.join('\n')} />
              <Text color="secondary">
                {file ??
                  'There is no file. Start with --config FILE, or for a model alone set SRELENS_MODEL with OPENAI_API_KEY or OPENAI_BASE_URL.'}
              </Text>
              <Code>{yaml}</Code>
            </>
          )}
        </WhenLoaded>
      </Group>
    </>
  );
}
