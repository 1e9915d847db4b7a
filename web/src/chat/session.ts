import { api, body } from '../api/client';
import { ApiError, isTransient } from '../api/error';
import { followRun, type Run } from '../api/events';
import type {
  Context,
  Conversation,
  Evidence,
  Investigation,
  Me,
  Proposal,
  RunEvent,
  Step,
  Summary,
  Turn,
} from '../api/types';
import { navigate, paths } from '../routes';
import { timeZone } from '../time';
import { answered, idempotencyKey } from './idempotency';
import { applyProposal } from './proposal';
import { advance, awaitsSaving, evidenceOf, type LiveTurn } from './turns';

/** The user's own conversation, a colleague's shared one, or an investigation's turns. */
export type Source = 'chat' | 'shared' | 'investigations';

export interface SessionState {
  /** Missing until the conversation is stored. */
  about?: Summary & Partial<Pick<Conversation, 'owner'>>;
  /** Set if that is the source. */
  investigation?: Investigation;
  turns: LiveTurn[];
  evidence: ReadonlyMap<string, Evidence>;
  activity: 'loading' | 'idle' | 'starting' | 'running' | 'reconnecting';
  /** Whether Stop was pressed, and the run has yet to end. */
  stopping?: boolean;
  /** Why the last request started nothing. */
  refusal?: unknown;
  /** Why the conversation could not be read, or its run followed. */
  failure?: unknown;
}

const asStream = { parseAs: 'stream', headers: { Accept: 'text/event-stream' } } as const;

// Text arrives faster than it is worth parsing and painting.
const paintEveryMs = 50;
// Only its owner can follow a run's events, so other readers poll. A failed read is retried as often.
const rereadEveryMs = 3000;
const stopAgainAfterMs = 1000;

const rejoin: Run['rejoin'] = (id, after, signal) =>
  body(api.GET('/runs/{id}/events', { ...asStream, params: { path: { id }, query: { after } }, signal }));

function read(source: Source, id: string, signal: AbortSignal): Promise<Conversation | Investigation> {
  if (source === 'shared') return body(api.GET('/shared/{token}', { params: { path: { token: id } }, signal }));
  const request = { params: { path: { id } }, signal };
  return source === 'chat'
    ? body(api.GET('/conversations/{id}', request))
    : body(api.GET('/investigations/{id}', request));
}

type Send = (header: { 'Idempotency-Key': string }, signal: AbortSignal) => ReturnType<Run['open']>;

function isLifted({ code, limit, resetsAt }: ApiError, me: Me): boolean {
  if (code === 'paused') return !me.paused;
  if (code === 'storage_unavailable') return me.storage !== 'degraded';
  if (limit === 'daily_tokens') return me.quota.remaining_tokens > 0;
  return resetsAt !== undefined && Date.parse(resetsAt) <= Date.now();
}

/** One open conversation: its turns, and the run that it is following. A store for useSyncExternalStore. */
export class Session {
  private state: SessionState;
  private readonly listeners = new Set<() => void>();
  private controller = new AbortController();
  private me?: Me;
  private paint?: ReturnType<typeof setTimeout>;

  constructor(
    readonly source: Source,
    public id?: string,
  ) {
    this.state = { turns: [], evidence: new Map(), activity: id ? 'loading' : 'idle' };
  }

  readonly getState = () => this.state;

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  get readOnly(): boolean {
    return this.source !== 'chat';
  }

  /** Reads the conversation, and rejoins its run if one is under way. */
  async open(): Promise<void> {
    this.close();
    const { signal } = (this.controller = new AbortController());
    if (!this.id) return;
    const again = () => setTimeout(() => signal.aborted || void this.open(), rereadEveryMs);
    try {
      const stored = await read(this.source, this.id, signal);
      const { turns, ...about } = stored;
      const running = turns.find(({ result }) => !result);
      this.set({
        about,
        investigation: 'status' in stored ? stored : undefined,
        turns,
        evidence: evidenceOf(turns),
        activity: running ? 'running' : 'idle',
        failure: undefined,
      });
      if (running && this.readOnly) {
        again();
      } else if (running) {
        await this.follow(() => rejoin(running.id, 0, signal)).catch(again);
      }
    } catch (failure) {
      if (signal.aborted) return;
      this.set({ failure, activity: 'idle' });
      if (isTransient(failure)) again();
    }
  }

  /** Stops listening. A run goes on in the backend. */
  close(): void {
    this.controller.abort();
  }

  ask(question: string, context?: Context): Promise<boolean> {
    const request = { question, ...this.requestFields(context) };
    return this.start(request, (header, signal) =>
      body(api.POST('/chat', { ...asStream, params: { header }, body: request, signal })),
    );
  }

  investigate(context?: Context): Promise<boolean> {
    const request = this.requestFields(context);
    return this.start(request, (header, signal) =>
      body(api.POST('/investigate', { ...asStream, params: { header }, body: request, signal })),
    );
  }

  checkAgain(turn: Turn): Promise<boolean> {
    const path = this.pathOf(turn);
    return this.start(path, (header, signal) =>
      body(api.POST('/conversations/{id}/turns/{turn}/check', { ...asStream, params: { path, header }, signal })),
    );
  }

  proposePanel(evidence: string, dashboard: string): Promise<boolean> {
    const { path } = this.params;
    const request = { evidence, dashboard };
    return this.start({ ...path, ...request }, (header, signal) =>
      body(api.POST('/conversations/{id}/panels', { ...asStream, params: { path, header }, body: request, signal })),
    );
  }

  /** An investigation is everyone's, so the proposal is made in the user's own copy of it, which then opens. */
  async proposePanelInCopy(evidence: string, dashboard: string): Promise<void> {
    try {
      const { conversation_id: id } = await body(api.POST('/investigations/{id}/continue', { params: this.params }));
      const request = { ...asStream, params: { path: { id } }, body: { evidence, dashboard } };
      await (await body(api.POST('/conversations/{id}/panels', request))).cancel();
      navigate(paths.conversation(id));
    } catch (refusal) {
      this.set({ refusal });
    }
  }

  /** Cancels the run as soon as it has started and the backend can be reached. */
  async stop(): Promise<void> {
    const { signal } = this.controller;
    this.set({ stopping: true });
    while (this.state.stopping && !signal.aborted) {
      const id = this.state.turns.findLast(({ result }) => !result)?.id;
      try {
        if (id) {
          await api.POST('/runs/{id}/cancel', { params: { path: { id } } });
          return;
        }
        await this.nextChange();
      } catch (refusal) {
        if (isTransient(refusal)) await new Promise((resolve) => setTimeout(resolve, stopAgainAfterMs));
        else this.set({ refusal, stopping: false });
      }
    }
  }

  /** Without a cause, the saved one stays. */
  async rate(turn: Turn, feedback: NonNullable<Turn['feedback']>): Promise<void> {
    await api.PUT('/conversations/{id}/turns/{turn}/feedback', { params: { path: this.pathOf(turn) }, body: feedback });
    this.set({
      turns: this.turnsWith(turn.id, (rated) => ({ ...rated, feedback: { ...rated.feedback, ...feedback } })),
    });
  }

  /** Applies or discards a proposal. After a failure it shows what did become of it, here or in another tab. */
  async decide(turn: Turn, step: string, proposal: Proposal, state: 'applied' | 'discarded'): Promise<void> {
    const params = { path: { ...this.pathOf(turn), step } };
    const record = (to: typeof state | 'applying') =>
      api.PUT('/conversations/{id}/turns/{turn}/proposals/{step}', { params, body: { state: to } });
    try {
      await record(state === 'applied' ? 'applying' : state);
      if (state === 'applied') await applyProposal(proposal);
    } catch (error) {
      await this.refresh();
      throw error;
    }
    const decided = (each: Step) => (each.id === step ? { ...each, proposal_state: state } : each);
    this.set({ turns: this.turnsWith(turn.id, (holder) => ({ ...holder, steps: holder.steps.map(decided) })) });
    // If this is lost, the backend finds out from the dashboard.
    if (state === 'applied') await record(state).catch(() => undefined);
  }

  /** Takes down the notices whose cause has passed. */
  reviewNotices(me: Me): void {
    const { refusal, turns } = this.state;
    const modelAdded = this.me?.model_configured === false && me.model_configured;
    this.me = me;
    if (refusal instanceof ApiError && (isLifted(refusal, me) || (refusal.code === 'not_configured' && modelAdded))) {
      this.dismissRefusal();
    }
    if (me.storage !== 'degraded' && turns.some(awaitsSaving)) void this.findSaved();
  }

  async edit(change: Partial<Pick<Summary, 'title' | 'pinned'>>): Promise<void> {
    await api.PATCH('/conversations/{id}', { params: this.params, body: change });
    this.amend(change);
  }

  async share(): Promise<void> {
    const { token } = await body(api.POST('/conversations/{id}/share', { params: this.params }));
    this.amend({ share_token: token });
  }

  async unshare(): Promise<void> {
    await api.DELETE('/conversations/{id}/share', { params: this.params });
    this.amend({ share_token: undefined });
  }

  dismissRefusal(): void {
    this.set({ refusal: undefined });
  }

  private get params() {
    return { path: { id: this.id ?? '' } };
  }

  private pathOf(turn: Turn) {
    return { ...this.params.path, turn: turn.id };
  }

  private amend(change: Partial<Summary>) {
    if (this.state.about) this.set({ about: { ...this.state.about, ...change } });
  }

  /** The context is the one that the page shows, so the backend must add nothing to it. */
  private requestFields(context?: Context) {
    return { context, replace_context: true, conversation_id: this.id, timezone: timeZone() };
  }

  /** Replaces each finished turn with its stored form, if it can be read. */
  private async refresh(): Promise<void> {
    const stored = this.id
      ? await read(this.source, this.id, this.controller.signal).catch(() => undefined)
      : undefined;
    if (!stored) return;
    const { turns: all, ...about } = stored;
    const turns = this.state.turns.map(
      (turn): LiveTurn => all.find(({ id, result }) => id === turn.id && result && turn.result) ?? turn,
    );
    this.set({ about, turns, evidence: evidenceOf(turns.filter(({ unsaved }) => !unsaved)) });
  }

  /** Turns asked while storage was down are stored later, each as a conversation.
   * If the page has just one, it becomes that conversation. */
  private async findSaved(): Promise<void> {
    await this.refresh();
    for (const { id } of this.state.turns.filter(awaitsSaving)) {
      const stored = await read(this.source, id, this.controller.signal).catch(() => undefined);
      if (!stored) continue;
      if (!this.id && this.state.turns.length === 1 && this.state.activity === 'idle') {
        this.id = id;
        return this.refresh();
      }
      this.set({ turns: this.turnsWith(id, (turn) => ({ ...turn, savedApart: true })) });
    }
  }

  /** Resolves as soon as it is known whether the run started. */
  private start(request: object, send: Send): Promise<boolean> {
    if (this.state.activity === 'running')
      this.set({ refusal: new Error('Wait for the answer under way, or stop it.') });
    if (this.state.activity !== 'idle') return Promise.resolve(false);
    this.set({ activity: 'starting', refusal: undefined });
    const header = { 'Idempotency-Key': idempotencyKey(request) };
    const { signal } = this.controller;
    return new Promise((resolve) => {
      const started = (run: NonNullable<RunEvent['run']>) => {
        answered();
        this.begin(run);
        resolve(true);
      };
      this.follow(() => send(header, signal), started).catch((error: unknown) => {
        resolve(false);
        if (signal.aborted) return;
        const refused = this.state.activity === 'starting';
        this.set({ activity: 'idle', [refused ? 'refusal' : 'failure']: error });
        // Reading it again shows the end of a run whose events have expired, or the run that made it busy.
        if (!refused || (error instanceof ApiError && error.code === 'busy')) void this.open();
      });
    });
  }

  private begin({ conversation_id: id, ...run }: NonNullable<RunEvent['run']>) {
    this.id ??= id;
    const created = id
      ? { id, title: run.question, created_at: run.started_at, updated_at: run.started_at }
      : undefined;
    // A request that was sent again joins a run that may be shown already.
    const turns = [...this.state.turns.filter((turn) => turn.id !== run.id), { ...run, steps: [] }];
    this.set({ about: this.state.about ?? created, turns, activity: 'running' });
  }

  private nextChange(): Promise<void> {
    return new Promise((resolve) => {
      const unsubscribe = this.subscribe(() => {
        unsubscribe();
        resolve();
      });
    });
  }

  private async follow(open: Run['open'], started?: (run: NonNullable<RunEvent['run']>) => void) {
    let turnId = '';
    for await (const event of followRun({ open, rejoin }, this.controller.signal)) {
      if (event.type === 'connection') {
        this.set({ activity: event.lost ? 'reconnecting' : 'running' });
        continue;
      }
      if (event.run) {
        turnId = event.run.id;
        started?.(event.run);
      }
      const turns = this.turnsWith(turnId, (turn) => advance(turn, event));
      if (event.type === 'text') this.setSoon({ turns });
      else if (event.type !== 'done') this.set({ turns, activity: 'running' });
      else
        this.set({
          turns,
          activity: 'idle',
          refusal: undefined,
          evidence: evidenceOf(turns.filter(({ unsaved }) => !unsaved)),
        });
    }
  }

  private turnsWith(id: string, change: (turn: LiveTurn) => LiveTurn): LiveTurn[] {
    return this.state.turns.map((turn) => (turn.id === id ? change(turn) : turn));
  }

  private setSoon(change: Partial<SessionState>) {
    this.state = { ...this.state, ...change };
    this.paint ??= setTimeout(() => this.set({}), paintEveryMs);
  }

  private set(change: Partial<SessionState>) {
    clearTimeout(this.paint);
    this.paint = undefined;
    this.state = { ...this.state, ...change };
    if (this.state.activity === 'idle') this.state.stopping = false;
    this.listeners.forEach((listener) => listener());
  }
}
