import { PluginExtensionPoints } from '@grafana/data';
import { Alert, Card, Dropdown, IconButton, Stack } from '@grafana/ui';
import { href, useLocation } from '../../src/routes';
import { ExtensionMenu } from '../extensions';
import { Frame } from '../../src/ui/Frame';
import { useGrafana } from '../useGrafana';

interface Panel {
  id: number;
  type: string;
  title: string;
  targets?: Array<{ expr?: string; query?: string }>;
  panels?: Panel[];
}

interface Model {
  uid: string;
  title: string;
  tags?: string[];
  time?: { from: string; to: string };
  panels?: Panel[];
}

export function Dashboards() {
  const { data, error } = useGrafana<Model[]>('/api/search?type=dash-db');
  return (
    <Frame title="Dashboards">
      {error && <Alert title={error.message} />}
      {data?.map(({ uid, title }) => (
        <Card key={uid} noMargin href={href(`/d/${uid}`)}>
          <Card.Heading>{title}</Card.Heading>
        </Card>
      ))}
    </Frame>
  );
}

export function Dashboard({ uid }: { uid: string }) {
  const { data, error } = useGrafana<{ dashboard: Model }>(`/api/dashboards/uid/${uid}`);
  const query = new URLSearchParams(useLocation().search);
  const { title = 'Dashboard', tags = [], time = { from: 'now-1h', to: 'now' }, panels = [] } = data?.dashboard ?? {};
  const timeRange = { from: query.get('from') ?? time.from, to: query.get('to') ?? time.to };
  const menu = ({ id, type, title: panelTitle, targets = [] }: Panel) => (
    <ExtensionMenu
      point={PluginExtensionPoints.DashboardPanelMenu}
      context={{
        id,
        pluginId: type,
        title: panelTitle,
        targets,
        timeRange,
        timeZone: 'browser',
        dashboard: { uid, title, tags },
      }}
    />
  );
  return (
    <Frame title={title} subTitle="The preview lists panels and their queries. It does not draw them.">
      {error && <Alert title={error.message} />}
      <Stack direction="column">
        {panels
          .flatMap((panel) => (panel.type === 'row' ? (panel.panels ?? []) : [panel]))
          .map((panel) => (
            <Card key={panel.id} noMargin>
              <Card.Heading>{panel.title}</Card.Heading>
              <Card.Description>
                {panel.targets?.map((target) => target.expr ?? target.query).join('; ')}
              </Card.Description>
              <Card.SecondaryActions>
                <Dropdown overlay={menu(panel)}>
                  <IconButton name="ellipsis-v" aria-label={`Menu for panel ${panel.title}`} />
                </Dropdown>
              </Card.SecondaryActions>
            </Card>
          ))}
      </Stack>
    </Frame>
  );
}
