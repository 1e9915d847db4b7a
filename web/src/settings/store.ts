import { api, body, grafana } from '../api/client';
import type { JsonObject } from '../json';
import { pluginId } from '../routes';
import { whileLocked } from './lock';
import { merge } from './merge';
import { lostSecrets, secureChanges } from './secrets';

const route = `/api/plugins/${pluginId}/settings`;

export interface Saved {
  enabled: boolean;
  pinned: boolean;
  json: JsonObject;
  /** The keys of the secrets that are set. Their values never reach a browser. */
  secrets: string[];
}

export interface Draft {
  json: JsonObject;
  /** The secrets typed, by path. An empty one clears what is set. */
  secrets: Record<string, string>;
  /** The datasources as YAML, once edited. */
  conventions?: string;
}

interface Reply extends Pick<Saved, 'enabled' | 'pinned'> {
  jsonData?: JsonObject | null;
  secureJsonFields?: Record<string, boolean> | null;
}

export async function loadSettings(): Promise<Saved> {
  const { enabled, pinned, jsonData, secureJsonFields } = (await (await grafana('GET', route)).json()) as Reply;
  const secrets = Object.entries(secureJsonFields ?? {}).flatMap(([key, set]) => (set ? [key] : []));
  return { enabled, pinned, json: jsonData ?? {}, secrets };
}

export function checkConventions(yaml: string) {
  return body(api.POST('/admin/conventions/validate', { body: { yaml } }));
}

/** Throws the problems that the backend found, if any. */
export function throwIfAny(problems: string[]) {
  if (problems.length > 0) throw new Error(problems.join('\n'));
}

/** Why settings cannot be saved. */
export interface Problem {
  /** Of a value, as in mcp_servers.0.url, or of a secret, as in mcp_servers.corp.token. */
  path: string;
  message: string;
  /** The administrator may save all the same. */
  overridable?: boolean;
}

/** What the backend finds wrong with settings. Secrets that are set and not among `changes` keep their values. */
export async function findProblems(json: JsonObject, set: string[], changes: Record<string, string> = {}) {
  const proposed = { json_data: json, secure_fields: set, secure_values: changes };
  const { fields } = await body(api.POST('/admin/settings/validate', { body: proposed }));
  return fields.map(({ path, message }): Problem => ({ path: path.replace(/\[(\d+)]/g, '.$1'), message }));
}

/** Saves the draft's changes over the latest settings, or returns why not. It overrides only the `accepted` problems. */
export function saveSettings(base: Saved, draft: Draft, accepted: Problem[]): Promise<Problem[]> {
  return whileLocked((ensureHeld) => mergeAndSave(base, draft, accepted, ensureHeld));
}

async function mergeAndSave(base: Saved, draft: Draft, accepted: Problem[], ensureHeld: () => void) {
  const { enabled, pinned, json, secrets } = await loadSettings();
  const { json: jsonData, conflicts } = merge(base.json, draft.json, json);
  const warnings: Problem[] = [
    ...conflicts.map((path) => ({ path, message: 'another administrator has changed this since you opened the page' })),
    ...lostSecrets(json, jsonData, secrets, draft.secrets).map(({ path, again }) => ({
      path: again,
      message: `the ${path === again ? 'address' : 'name'} has changed, so enter the secret again, or saving erases it`,
    })),
  ]
    .filter((warning) => !accepted.some(({ path, message }) => path === warning.path && message === warning.message))
    .map((warning) => ({ ...warning, overridable: true }));
  if (warnings.length > 0) return warnings;
  const secureJsonData = secureChanges(draft.json, jsonData, secrets, draft.secrets);
  const problems = await findProblems(jsonData, secrets, secureJsonData);
  if (problems.length > 0) return problems;
  ensureHeld();
  await grafana('POST', route, { enabled, pinned, jsonData, secureJsonData });
  return [];
}

export const describeProblems = (problems: Problem[]) =>
  problems.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join('\n');
