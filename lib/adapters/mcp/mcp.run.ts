import type { Advice } from '../../advice/advice.types.js';
import type { AgentContext } from '../../agent/agent.context.js';
import type { CaptureReport } from '../../agent/agent.types.js';
import type { Job } from '../../agent/capture/capture.queue.js';
import { loadOffered } from '../../agent/capture/finish-saved-run.js';
import { admitRun, storeAdmitted } from '../../agent/capture/learn-run.js';
import type { RunState, StoredTurn } from '../../agent/capture/run-state.js';
import { SavedRun } from '../../agent/capture/saved-run.js';
import type { Change, Snapshot } from '../../agent/capture/saved-run.js';
import { reportOnFinished } from '../../agent/capture/store-run.js';
import { drawFor, isUnderHoldout } from '../../agent/holdout/draw.js';
import { toRecord } from '../../agent/holdout/to-record.js';
import { markFailures, toOutline } from '../../agent/steps/outline.js';
import { TurnAdvisor } from '../../agent/turn/turn-advisor.js';
import type { Provenance } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import type { Draw } from '../../model/run-record.js';
import { toStorableQuestion } from '../../privacy/redact.js';
import type { CaptureOptions } from '../../store/call-options.js';
import { relevantMessages, toRequest } from '../../transcript/request.js';
import type { Turn } from '../../transcript/transcript.js';
import type { Grant } from './mcp.options.js';
import { RUN_LIFETIME_MS, startOf } from './run-id.js';
import type { ReportInput } from './tool.schemas.js';

/** Each note rewrites the saved run, so a client that asks without end must not grow it. */
const MOST_NOTES = 200;

/** A report that follows no advice has no `runId`, and is known by a digest of its content. */
export type RunName = { runId: string; isNew?: boolean } | { digest: string };

/**
 * A client's run, as one request sees it. Its draw and a note of each piece of advice are kept in
 * a saved run, which the report completes. So a client cannot write them, and a report counts once.
 */
export class McpRun {
  /** Differs between scopes and subjects, so that nobody reaches another's run by its `runId`. */
  readonly id: string;

  private readonly saved: SavedRun;
  private readonly provenance: Provenance;
  private readonly startedAt: number;
  private readonly firstDraw: Draw | undefined;
  private snapshot: Snapshot | undefined;
  private note: StoredTurn | undefined;

  constructor(
    private readonly context: AgentContext,
    private readonly grant: Grant,
    name: RunName,
  ) {
    const { scope, subjectId } = grant;
    const { source, holdout } = context.settings;
    const runId = 'runId' in name ? name.runId : undefined;
    const key = digestOf(['mcp', source, subjectId ?? null, 'runId' in name ? runId : name.digest]);
    this.id = `${key} ${scope}`;
    this.saved = new SavedRun(context, { scope, keys: [key] });
    this.provenance = { source, subjectId, runId };
    this.startedAt = runId ? startOf(runId) : performance.now();
    this.firstDraw = runId ? drawFor({ scope, subjectId, runId }, source, holdout) : undefined;
    if ('isNew' in name && name.isNew) this.snapshot = { status: 'missing', now: Date.now() };
  }

  /** The advice after the conversation's last call, or `undefined` if nothing was asked for. */
  async advise(turns: Turn[], options: CaptureOptions): Promise<Advice | undefined> {
    const { settings } = this.context;
    const { scope, tools } = this.grant;
    const messages = relevantMessages(turns.map(({ question }) => question));
    const request = toRequest(messages.map((text) => toStorableQuestion(text, settings.guard)));
    if (request === undefined) return undefined;

    const steps = turns.slice(0, -1).flatMap((turn) => turn.steps ?? []);
    const earlier = toOutline(markFailures(steps, settings), tools, settings);
    const isWithheld = this.read(options).then((seen) => this.drawIn(seen)?.group === 'without');
    const advisor = new TurnAdvisor(this.context);
    const situation = { scope, tools, earlier, ofTask: earlier, isWithheld };
    await Promise.all([advisor.consult(request, situation, options), isWithheld]);
    const advice = await advisor.advise(turns.at(-1)!.steps ?? [], options);

    const [entry] = advisor.log.entries;
    if (entry) {
      const afterSteps = earlier.flat().length + entry.afterSteps;
      this.note = {
        id: `${turns.length}:${afterSteps}`,
        advice: [{ ...entry, afterSteps }],
        offered: [...advisor.offered.keys()],
      };
    }
    return advice;
  }

  /** Under a holdout every run is saved, so that one that is never reported shows as unjudged. */
  get hasNews(): boolean {
    if (this.snapshot?.status === 'finished') return false;
    return !!this.note || (this.snapshot?.status !== 'open' && isUnderHoldout(this.firstDraw));
  }

  /** Saves what `advise` gave. A call that is repeated replaces its note. */
  async saveNote(job: Job): Promise<void> {
    const { note } = this;
    await this.update(job, (seen) => {
      const state = seen.state ?? this.newState();
      if (!note || state.turns.length > MOST_NOTES) return seen.state ? undefined : state;
      return { ...state, turns: [...state.turns.filter(({ id }) => id !== note.id), note] };
    });
  }

  /** Completes the saved run. If an earlier report has done that, it gives that one's result. */
  async report(job: Job, turns: Turn[], input: ReportInput): Promise<CaptureReport> {
    const { context, provenance, startedAt } = this;
    const { scope, tools } = this.grant;
    const { success, tokens, durationMs } = input;
    const found = await job.write((options) => this.read(options));
    if (found.status === 'finished') return reportOnFinished(found.execution);

    const run = { scope, provenance, turns, tools, success, startedAt, reviewLessons: true };
    const admitted = await admitRun(context, job, { ...run, record: { draw: this.drawIn(found) } });
    if ('status' in admitted) return admitted;

    const { seen, savedAs } = await this.update(job, ({ state }) =>
      state ? undefined : this.newState(),
    );
    if (seen.status === 'finished') return reportOnFinished(seen.execution);
    const state = seen.state ?? this.newState();
    const record = toRecord(state.draw, [
      ...state.turns,
      ...admitted.turns,
      { tokens, durationMs },
    ]);
    const offered = await job.write((options) => loadOffered(context, scope, state, options));
    context.monitor.runEnded(record);
    const whole = { ...run, record, offered, executionId: savedAs ?? seen.execution!.id };
    return storeAdmitted(context, job, { ...admitted, run: whole }, new Map());
  }

  private async read(options: CaptureOptions): Promise<Snapshot> {
    return (this.snapshot ??= await this.saved.read(options));
  }

  /** The saved draw holds even if `holdout` has changed since. */
  private drawIn({ state, status }: Snapshot): Draw | undefined {
    return status === 'open' ? state.draw : this.firstDraw;
  }

  /**
   * It holds none of the user's words. Its ending falls due when the `runId` expires, and a sweep
   * that finds no request in it then ends the run unjudged.
   */
  private newState(): RunState {
    const ending = { at: Date.now(), judge: 'evaluator' } as const;
    return { turns: [{ id: 'opening' }], draw: this.firstDraw, ending };
  }

  private update(job: Job, change: (seen: Snapshot) => RunState | undefined) {
    const { provenance, startedAt } = this;
    const toChange = (seen: Snapshot): Change | undefined => {
      const state = change(seen);
      return state && { state, provenance, leaseMs: seen.state ? undefined : RUN_LIFETIME_MS };
    };
    return job.write((options) =>
      this.saved.update(toChange, { ...options, startedAt }, this.snapshot),
    );
  }
}
