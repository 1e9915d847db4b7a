import { host } from '#host';
import { Text } from '@grafana/ui';
import { useState } from 'react';
import { api, body } from '../api/client';
import { useQuery } from '../api/query';
import { SearchBox } from '../ui/SearchBox';
import { WhenLoaded } from '../ui/WhenLoaded';
import { ContextEditor } from './ContextEditor';
import { Group } from './layout';

const loadTeams = async () => (await body(api.GET('/admin/teams'))).teams;

const noTeams = host.inGrafana
  ? 'This organization has no teams in Grafana.'
  : 'Teams are the groups that server.roles and server.teams name. There are none.';

const maxWithoutSearch = 5;

export function TeamsPage() {
  const [search, setSearch] = useState('');
  return (
    <Group title="Team context" about="The model reads it for each member of the team, before their personal context.">
      <WhenLoaded what="the teams" query={useQuery({ queryKey: ['teams'], queryFn: loadTeams })}>
        {(teams) => (
          <>
            {teams.length === 0 && <Text color="secondary">{noTeams}</Text>}
            {teams.length > maxWithoutSearch && <SearchBox what="teams" value={search} onChange={setSearch} />}
            {/* Hidden rather than removed, so that a search loses no unsaved text. */}
            {teams.map(({ id, name, prompt: first }) => (
              <div key={id} role="group" aria-label={name} hidden={!name.toLowerCase().includes(search.toLowerCase())}>
                <ContextEditor
                  label={name}
                  first={first}
                  rows={4}
                  name={`team ${id}`}
                  loadLatest={async () => (await loadTeams()).find((team) => team.id === id)?.prompt ?? ''}
                  onSave={(change) => api.PUT('/admin/teams/{id}/prompt', { params: { path: { id } }, body: change })}
                />
              </div>
            ))}
          </>
        )}
      </WhenLoaded>
    </Group>
  );
}
