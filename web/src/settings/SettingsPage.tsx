import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Alert, Button, Stack, Text, useStyles2 } from '@grafana/ui';
import { Fragment, useEffect, useRef, useState } from 'react';
import { refresh, useQuery } from '../api/query';
import { same, valueAt, withValue } from '../json';
import { Failure } from '../ui/Failure';
import { useAction } from '../ui/useAction';
import { WhenLoaded } from '../ui/WhenLoaded';
import { AccessSection } from './AccessSection';
import { AlertsSection } from './AlertsSection';
import { DatasourcesSection } from './DatasourcesSection';
import { FormContext } from './form';
import { GatewaysSection } from './GatewaysSection';
import { JsonDialog } from './JsonDialog';
import { useKept } from '../ui/useKept';
import { LimitsSection } from './LimitsSection';
import { MaskingSection } from './MaskingSection';
import { ModelSection } from './ModelSection';
import { PromptSection } from './PromptSection';
import { StatusSection } from './StatusSection';
import { StorageSection } from './StorageSection';
import {
  checkConventions,
  describeProblems,
  findProblems,
  loadSettings,
  saveSettings,
  type Draft,
  type Problem,
  type Saved,
} from './store';
import { ToolsSection } from './ToolsSection';

/** The administrator's settings, which Grafana keeps. */
export function SettingsPage() {
  return (
    <WhenLoaded what="the settings" query={useQuery({ queryKey: ['settings'], queryFn: loadSettings })}>
      {(saved) =>
        saved.enabled ? (
          <Form first={saved} />
        ) : (
          <Alert severity="info" title="Enable SRELens first, with the button at the top of this page." />
        )
      }
    </WhenLoaded>
  );
}

const draftOf = ({ json }: Saved): Draft => ({ json, secrets: {} });

const isUnsaved = ({ saved, draft }: { saved: Saved; draft: Draft }) => !same(draft, draftOf(saved));

/** What is wrong with the saved settings. If that cannot be asked, the status says why. */
function useProblemsOf({ json, secrets }: Saved): Problem[] {
  return useQuery({ queryKey: ['problems', json, secrets], queryFn: () => findProblems(json, secrets) }).data ?? [];
}

function Form({ first }: { first: Saved }) {
  const styles = useStyles2(getStyles);
  const [{ saved, draft }, setForm, unsaved] = useKept('settings', { saved: first, draft: draftOf(first) }, isUnsaved);
  const [saves, setSaves] = useState(0);
  const [refused, setRefused] = useState<{ problems: Problem[]; draft: Draft }>();
  const [editingJson, setEditingJson] = useState(false);
  const { busy, error, run } = useAction();
  const broken = useProblemsOf(saved);
  const sections = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    if (!refused || busy) return;
    const marked = sections.current?.querySelector<HTMLElement>('[aria-invalid=true]');
    marked?.scrollIntoView({ block: 'center' }); // clear of the bar, which has grown
    marked?.focus();
  }, [refused, busy]);

  const change = (edit: (draft: Draft) => Partial<Draft>) =>
    setForm((old) => ({ ...old, draft: { ...old.draft, ...edit(old.draft) } }));
  const reload = async () => {
    const latest = await loadSettings();
    setForm({ saved: latest, draft: draftOf(latest) });
    setRefused(undefined);
  };
  const save = async (accepted: Problem[]) => {
    let edited = draft;
    if (draft.conventions !== undefined) {
      const { datasources, problems } = await checkConventions(draft.conventions);
      if (problems.length > 0) {
        setRefused({ draft, problems: problems.map((message) => ({ path: 'datasources', message })) });
        return;
      }
      edited = { ...draft, json: withValue(draft.json, 'datasources', datasources) };
      change(() => edited);
    }
    const problems = await saveSettings(saved, edited, accepted);
    if (problems.length > 0) {
      setRefused({ draft: edited, problems });
      return;
    }
    await reload();
    setSaves(saves + 1);
    void refresh('status');
    void refresh('prompts');
  };
  // A problem is shown until its value is edited.
  const unedited = (problems: Problem[], checked: Draft) =>
    problems.filter(({ path }) => same(valuesAt(checked, path), valuesAt(draft, path)));
  const problems = unsaved && refused ? unedited(refused.problems, refused.draft) : [];
  return (
    <FormContext.Provider
      value={{ saved, draft, change, problems: problems.length > 0 ? problems : unedited(broken, draftOf(saved)) }}
    >
      <fieldset ref={sections} className={styles.sections} disabled={busy}>
        {/* The results of tests and detection are out of date after a save. */}
        <Fragment key={saves}>
          <StatusSection unsaved={unsaved} />
          <ModelSection />
          <DatasourcesSection />
          <PromptSection />
        </Fragment>
        <ToolsSection />
        <GatewaysSection />
        <AlertsSection />
        <MaskingSection />
        <LimitsSection />
        <StorageSection />
        <AccessSection />
      </fieldset>
      <div className={styles.bar}>
        {unsaved && <Failure title="The settings were not saved" error={error ?? describeProblems(problems)} />}
        <Stack alignItems="center" wrap>
          <Button disabled={!unsaved || busy} onClick={() => run(() => save([]))}>
            Save
          </Button>
          {problems.some(({ overridable }) => overridable) && (
            <Button variant="destructive" disabled={busy} onClick={() => run(() => save(problems))}>
              Save anyway
            </Button>
          )}
          <Button variant="secondary" disabled={!unsaved || busy} onClick={() => run(reload)}>
            Discard
          </Button>
          <Button variant="secondary" fill="text" disabled={busy} onClick={() => setEditingJson(true)}>
            Edit as JSON
          </Button>
          <Text role="status" color="secondary">
            {unsaved ? 'Unsaved changes' : saves > 0 && 'Saved'}
          </Text>
        </Stack>
      </div>
      {editingJson && <JsonDialog onClose={() => setEditingJson(false)} />}
    </FormContext.Provider>
  );
}

/** The part of a draft on which a problem at path depends. A receiver's URL is a secret, kept by name. */
function valuesAt({ json, secrets, conventions }: Draft, path: string) {
  const inList = path.startsWith('alerts.receivers.') ? secrets : secrets[path];
  return [path ? valueAt(json, path) : json, inList, path.startsWith('datasources') && conventions];
}

const getStyles = (theme: GrafanaTheme2) => ({
  // A focused field must not scroll in behind the bar.
  sections: css({ minWidth: 0, 'input, textarea, button': { scrollMarginBottom: theme.spacing(10) } }),
  bar: css({
    position: 'sticky',
    bottom: 0,
    zIndex: 3,
    display: 'flex',
    flexDirection: 'column',
    gap: theme.spacing(1),
    maxWidth: 1120,
    padding: theme.spacing(1.5, 0),
    borderTop: `1px solid ${theme.colors.border.medium}`,
    background: theme.colors.background.primary,
    overflowWrap: 'anywhere',
  }),
});
