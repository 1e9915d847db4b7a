import { EventSourceParserStream } from 'eventsource-parser/stream';
import { isTransient } from './error';
import type { RunEvent } from './types';

type Stream = ReadableStream<BufferSource>;

export interface Run {
  /** Starts the run or joins it. It is called once: a question must not be asked twice. */
  open: (signal: AbortSignal) => Promise<Stream>;
  /** Continues after the event with this id. */
  rejoin: (runId: string, after: number, signal: AbortSignal) => Promise<Stream>;
}

/** Comes between events when the connection drops, and again when it is back. */
interface ConnectionEvent {
  type: 'connection';
  lost: boolean;
}

// The backend sends a comment every 15 s, so a longer silence is a dead connection.
const silenceLimitMs = 40_000;
const firstDelayMs = 250;
const maxDelayMs = 10_000;

/** Yields each event of a run once, up to `done`, rejoining for as long as the connection is down. */
export async function* followRun(run: Run, signal: AbortSignal): AsyncGenerator<RunEvent | ConnectionEvent> {
  let runId: string | undefined;
  let after = 0;
  let failures = 0;
  for (;;) {
    try {
      const stream = await (runId ? run.rejoin(runId, after, signal) : run.open(signal));
      if (failures > 0) yield { type: 'connection', lost: false };
      for await (const { id, event } of readEvents(stream)) {
        runId ??= event.run?.id;
        after = id;
        failures = 0;
        yield event;
        if (event.type === 'done') return;
      }
      throw new Error('The connection closed before the answer was complete.');
    } catch (error) {
      if (!runId || !isTransient(error) || signal.aborted) throw error;
      const delay = Math.min(firstDelayMs * 2 ** failures++, maxDelayMs);
      yield { type: 'connection', lost: true };
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
}

async function* readEvents(stream: Stream) {
  let silence: ReturnType<typeof setTimeout> | undefined;
  const heard = () => {
    clearTimeout(silence);
    silence = setTimeout(() => void reader.cancel(), silenceLimitMs);
  };
  const reader = stream
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream({ onComment: heard }))
    .getReader();
  try {
    for (;;) {
      heard();
      const { value } = await reader.read();
      if (!value) return;
      yield { id: Number(value.id), event: JSON.parse(value.data) as RunEvent };
    }
  } finally {
    clearTimeout(silence);
  }
}
