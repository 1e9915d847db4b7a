import { Alert, Button, ClipboardButton, ConfirmModal, Field, Input, RadioButtonGroup, Stack, Text } from '@grafana/ui';
import { useId, useState } from 'react';
import { api, body } from '../src/api/client';
import { refresh, useQuery } from '../src/api/query';
import type { Schemas } from '../src/api/types';
import { Group } from '../src/settings/layout';
import { formatTime } from '../src/time';
import { Code } from '../src/ui/Code';
import { Failure } from '../src/ui/Failure';
import { useAction } from '../src/ui/useAction';
import { WhenLoaded } from '../src/ui/WhenLoaded';
import { boot } from './boot';

type Token = Schemas['Token'];

const loadTokens = async (signal: AbortSignal) => (await body(api.GET('/admin/tokens', { signal }))).tokens;

const asUser = `Calls ${boot.url}/api/v1 and ${boot.url}/mcp as a user with this role.`;
const uses: Record<Token['role'], string> = {
  Alerts: `Can only post alerts, to ${boot.url}/api/v1/alerts.`,
  Metrics: `Can only read ${boot.url}/metrics.`,
  Viewer: asUser,
  Editor: asUser,
  Admin: asUser,
};
const roles = Object.keys(uses).map((role) => ({ label: role, value: role as Token['role'] }));

export function TokensPage() {
  const query = useQuery({ queryKey: ['tokens'], queryFn: ({ signal }) => loadTokens(signal) });
  const [doomed, setDoomed] = useState<Token>();
  const revoking = useAction();
  const revoke = ({ id }: Token) => {
    setDoomed(undefined);
    revoking.run(() => api.DELETE('/admin/tokens/{id}', { params: { path: { id } } }).then(() => refresh('tokens')));
  };
  return (
    <>
      <NewToken />
      <Group title="In use" about="A revoked token is refused from its next request.">
        <Failure title="The token was not revoked" error={revoking.error} />
        <WhenLoaded what="the tokens" query={query}>
          {(tokens) =>
            tokens.length === 0 ? (
              <Text color="secondary">There are no tokens.</Text>
            ) : (
              tokens.map((token) => (
                <Stack key={token.id} justifyContent="space-between" alignItems="center">
                  <Stack direction="column" gap={0}>
                    <strong>{token.name}</strong>
                    <Text color="secondary">
                      {token.role}, made by {token.created_by} on {formatTime(token.created_at, 'MMM D, YYYY')}
                    </Text>
                  </Stack>
                  <Button variant="secondary" aria-label={`Revoke ${token.name}`} onClick={() => setDoomed(token)}>
                    Revoke
                  </Button>
                </Stack>
              ))
            )
          }
        </WhenLoaded>
      </Group>
      {doomed && (
        <ConfirmModal
          isOpen
          title={`Revoke ${doomed.name}?`}
          body="Whatever uses it stops working. This cannot be undone."
          confirmText="Revoke"
          onConfirm={() => revoke(doomed)}
          onDismiss={() => setDoomed(undefined)}
        />
      )}
    </>
  );
}

function NewToken() {
  const [name, setName] = useState('');
  const [role, setRole] = useState<Token['role']>('Alerts');
  const [secret, setSecret] = useState<string>();
  const { busy, error, run } = useAction();
  const nameId = useId();
  const make = async () => {
    setSecret((await body(api.POST('/admin/tokens', { body: { name, role } }))).token);
    setName('');
    await refresh('tokens');
  };
  return (
    <Group
      title="New token"
      about="For a sender of alerts, a script or an MCP client, which sends it as a bearer token."
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          run(make);
        }}
      >
        <Field label="Name">
          <Input id={nameId} width={40} value={name} onChange={(event) => setName(event.currentTarget.value)} />
        </Field>
        <Field label="Role" description={uses[role]}>
          <RadioButtonGroup options={roles} value={role} onChange={setRole} />
        </Field>
        <Button type="submit" disabled={busy || !name.trim()}>
          Make token
        </Button>
      </form>
      <Failure title="That did not go through" error={error} />
      {secret && (
        <Alert severity="success" title="Copy the token now. It is not shown again." bottomSpacing={0}>
          <Stack alignItems="center" wrap>
            <Code>{secret}</Code>
            <ClipboardButton variant="secondary" icon="copy" getText={() => secret}>
              Copy
            </ClipboardButton>
          </Stack>
        </Alert>
      )}
    </Group>
  );
}
