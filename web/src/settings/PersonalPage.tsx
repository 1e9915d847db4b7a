import { host } from '#host';
import { api, body } from '../api/client';
import { useQuery } from '../api/query';
import { WhenLoaded } from '../ui/WhenLoaded';
import { ContextEditor } from './ContextEditor';
import { Group } from './layout';

const loadContext = () => body(api.GET('/me/prompt'));

const example = `I am on call for checkout and payments in production.
My usual dashboard is "Checkout overview".
Answer in Korean, with the next step first.`;

export function PersonalPage() {
  return (
    <host.Page subTitle="The model reads this with each of your questions.">
      <Group
        title="About you"
        about="Your services, your usual dashboards, or how you like answers. It cannot change your rights or the administrator's rules. Do not put secrets here."
      >
        <WhenLoaded what="your context" query={useQuery({ queryKey: ['personal context'], queryFn: loadContext })}>
          {({ prompt: first }) => (
            <ContextEditor
              label="Personal context"
              first={first}
              rows={12}
              placeholder={example}
              name="personal"
              onSave={(change) => api.PUT('/me/prompt', { body: change })}
              loadLatest={async () => (await loadContext()).prompt}
            />
          )}
        </WhenLoaded>
      </Group>
    </host.Page>
  );
}
