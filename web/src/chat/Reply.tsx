import { dateTimeFormat } from '@grafana/data';
import { Stack, Text, TextLink } from '@grafana/ui';
import { Findings } from '../diagnosis/Findings';
import { reportsOf } from '../diagnosis/trouble';
import { Verdict } from '../diagnosis/Verdict';
import { href, paths } from '../routes';
import { formatTime } from '../time';
import { Bullets } from '../ui/Bullets';
import { Disclosure } from '../ui/Disclosure';
import { Section } from '../ui/Section';
import { Working } from '../ui/Working';
import { Answer } from './Answer';
import { ProposalCard } from './ProposalCard';
import type { Session } from './session';
import { Steps } from './Steps';
import { StopNotice } from './StopNotice';
import { TurnFooter } from './TurnFooter';
import { awaitsSaving, type LiveTurn } from './turns';

const withoutModel = ['cancelled', 'model_unavailable', 'quota_exceeded'];

/** The page shows its own times in the reader's zone, but cannot change those that are part of a sentence. */
function zoneNote({ timezone, started_at: time }: LiveTurn): string | undefined {
  if (!timezone) return undefined;
  if (timezone === 'Local') return "Times inside sentences are in the server's zone.";
  const differs = dateTimeFormat(time, { timeZone: timezone, format: 'Z' }) !== formatTime(time, 'Z');
  return differs ? `Times inside sentences are in ${timezone}.` : undefined;
}

export interface TurnProps {
  session: Session;
  turn: LiveTurn;
  last: boolean;
}

/** What came of a question: its steps, the cause, the answer, and what stands behind them. */
export function Reply({ session, turn, last }: TurnProps) {
  const { steps, result } = turn;
  const reports = reportsOf(steps);
  const [report, ...otherReports] = reports;
  // Without a model, the answer to a lone diagnosis only repeats its report.
  const repeats = turn.kind !== 'chat' && report !== undefined && steps.length === 1;
  const text = repeats ? '' : (result?.answer ?? turn.draft);
  const answer = text && <Answer text={text} unsupported={result?.unsupported} />;
  // When the model gave no answer, the backend puts the report into words.
  const folds = (report ?? turn.unchecked) && result && withoutModel.includes(result.stop_reason);
  const notChecked = [...new Set([...(result?.not_checked ?? []), ...reports.flatMap((each) => each.not_checked)])];
  const notes = [
    ...(result?.notes ?? []),
    zoneNote(turn),
    awaitsSaving(turn) && 'This answer is not saved yet.',
  ].filter(Boolean);
  return (
    <>
      <Steps steps={steps} running={!result} />
      {!result && !report && turn.progress && <p role="status">{turn.progress}</p>}
      {result && (
        <StopNotice
          reason={result.stop_reason}
          diagnosed={report !== undefined}
          onInvestigate={last && !session.readOnly ? () => void session.investigate(turn.context) : undefined}
        />
      )}
      {report && <Verdict report={report} />}
      {turn.unchecked && (
        <Section title="Unfinished, and not checked against the evidence">
          <Answer text={turn.unchecked} />
        </Section>
      )}
      {answer && (folds ? <Disclosure label="Summary of what was found">{answer}</Disclosure> : answer)}
      {!result && !text && steps.every((step) => step.result) && (
        <Stack alignItems="center">
          <Working /> <Text color="secondary">{turn.kind === 'chat' ? 'Thinking…' : 'Working…'}</Text>
        </Stack>
      )}
      {steps.map(
        ({ id, proposal, proposal_state: state }) =>
          proposal && (
            <ProposalCard
              key={id}
              proposal={proposal}
              state={state}
              onDecide={
                result && !session.readOnly ? (decision) => session.decide(turn, id, proposal, decision) : undefined
              }
            />
          ),
      )}
      {notes.length > 0 && (
        <Text variant="bodySmall" color="secondary">
          {notes.join(' ')}
        </Text>
      )}
      {turn.savedApart && (
        <TextLink href={href(paths.conversation(turn.id))} variant="bodySmall">
          Saved as a conversation of its own
        </TextLink>
      )}
      {report && <Findings report={report} />}
      {otherReports.map((other, i) => (
        <Section key={i} title="Also diagnosed">
          <Verdict report={other} />
          <Findings report={other} />
        </Section>
      ))}
      {notChecked.length > 0 && (
        <Section title="Not checked">
          <Bullets items={notChecked} />
        </Section>
      )}
      {result && <TurnFooter session={session} turn={turn} result={result} last={last} />}
    </>
  );
}
