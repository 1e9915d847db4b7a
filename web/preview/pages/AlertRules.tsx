import { PluginExtensionPoints } from '@grafana/data';
import { Alert, Card, Dropdown, IconButton, Stack } from '@grafana/ui';
import { formatLabels } from '../../src/format';
import { ExtensionMenu } from '../extensions';
import { Frame } from '../../src/ui/Frame';
import { useGrafana } from '../useGrafana';

interface Rule {
  name: string;
  alerts?: Array<{ state: string; labels: Record<string, string> }>;
}

export function AlertRules() {
  const { data, error } = useGrafana<{ data: { groups: Array<{ rules: Rule[] }> } }>(
    '/api/prometheus/grafana/api/v1/rules',
  );
  const rules = data?.data.groups.flatMap((group) => group.rules) ?? [];
  const instances = rules.flatMap((rule) => rule.alerts?.map((instance) => ({ rule, instance })) ?? []);
  return (
    <Frame title="Alert rules" subTitle="The preview lists each rule's instances.">
      {error && <Alert title={error.message} />}
      <Stack direction="column">
        {instances.map((context, i) => (
          <Card key={i} noMargin>
            <Card.Heading>{context.rule.name}</Card.Heading>
            <Card.Meta>{[context.instance.state, formatLabels(context.instance.labels)]}</Card.Meta>
            <Card.SecondaryActions>
              <Dropdown overlay={<ExtensionMenu point={PluginExtensionPoints.AlertInstanceAction} context={context} />}>
                <IconButton name="ellipsis-v" aria-label={`Actions for ${context.rule.name}`} />
              </Dropdown>
            </Card.SecondaryActions>
          </Card>
        ))}
      </Stack>
    </Frame>
  );
}
