import type { Schemas } from './types';

type Refusal = Partial<Schemas['Error']> & { limit?: string; resets_at?: string };

/** A reply other than 2xx, from our backend, Grafana or a proxy. */
export class ApiError extends Error {
  readonly code?: Schemas['Error']['code'];
  /** Which of the picked values to correct. */
  readonly field?: Schemas['Error']['field'];
  /** Which limit is used up, and when it resets. */
  readonly limit?: string;
  readonly resetsAt?: string;

  constructor(
    readonly status: number,
    body: Refusal | null,
  ) {
    super(body?.message ?? `The server answered with status ${status}.`);
    this.code = body?.code;
    this.field = body?.field;
    this.limit = body?.limit;
    this.resetsAt = body?.resets_at;
  }

  /** A 401 without our code is Grafana's or a proxy's, and the request never reached SRELens. */
  get signedOut(): boolean {
    return this.status === 401 && !this.code;
  }

  static async from(response: Response): Promise<ApiError> {
    // A proxy's error page is not JSON.
    return new ApiError(response.status, (await response.json().catch(() => null)) as Refusal | null);
  }
}

/** Whether a failure is the network's or a server's, so that the same request may work later. */
export function isTransient(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status >= 500;
}

/** Words for the user about anything that a request threw. */
export function describeError(error: unknown): string {
  if (error instanceof TypeError) {
    return 'The server could not be reached. Check your connection.';
  }
  if (error instanceof ApiError && error.signedOut) {
    return 'Your session has expired. Reload the page.';
  }
  const message = error instanceof Error ? error.message : String(error);
  // Go's errors start in lower case. A setting's name at the start keeps its case.
  return message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}
