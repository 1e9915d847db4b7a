import type { Evidence, RunEvent, Turn } from '../api/types';

export interface LiveTurn extends Turn {
  /** The answer so far. The checked one in `result` replaces it. */
  draft?: string;
  /** What a running diagnosis has found so far. */
  progress?: string;
  /** It is not in this conversation's stored form, so its evidence may be numbered apart. */
  unsaved?: boolean;
  /** It was asked while storage was down, and is now a conversation of its own, under its id. */
  savedApart?: boolean;
}

export const awaitsSaving = ({ unsaved, savedApart }: LiveTurn) => Boolean(unsaved) && !savedApart;

/** A turn after one more event of its run. */
export function advance(turn: LiveTurn, event: RunEvent): LiveTurn {
  const { tool } = event;
  switch (event.type) {
    case 'run':
      // A rejoined run is replayed from its start.
      return { ...turn, draft: '' };
    case 'text':
      return { ...turn, draft: (turn.draft ?? '') + (event.text ?? '') };
    case 'discard':
      return { ...turn, draft: '' };
    case 'progress':
      return { ...turn, progress: event.text };
    case 'tool_started':
    case 'tool_finished': {
      if (!tool) return turn;
      const known = turn.steps.some(({ id }) => id === tool.id);
      const steps = turn.steps.map((step) => (step.id === tool.id && !step.result ? tool : step));
      return { ...turn, steps: known ? steps : [...steps, tool] };
    }
    case 'done':
      return {
        ...turn,
        draft: undefined,
        result: event.result,
        unchecked: event.text,
        unsaved: event.degraded,
        investigation_id: event.investigation_id,
      };
    default:
      return turn;
  }
}

/** All the evidence of these turns, by id. The first to use an id keeps it. */
export function evidenceOf(turns: Array<Pick<Turn, 'steps' | 'result'>>): Map<string, Evidence> {
  const all = turns.flatMap(({ steps, result }) => [
    ...steps.flatMap((step) => step.result?.evidence ?? []),
    ...(result?.evidence ?? []),
  ]);
  return new Map(all.reverse().map((evidence) => [evidence.id, evidence]));
}
