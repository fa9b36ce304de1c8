import type { Advice } from '../../advice/advice.types.js';
import { withoutRepeats } from '../../advice/parts.js';
import type { AgentContext } from '../../agent/agent.context.js';
import type { CaptureReport } from '../../agent/agent.types.js';
import type { Job } from '../../agent/capture/capture.queue.js';
import { finishRun } from '../../agent/capture/finish-run.js';
import { OpenRun } from '../../agent/capture/open-run.js';
import type { Snapshot } from '../../agent/capture/open-run.js';
import { admit } from '../../agent/capture/recorded-run.js';
import { reportOn, withErasedTurns } from '../../agent/capture/reports.js';
import type { StoredTurn } from '../../agent/capture/run-state.js';
import { drawFor, isUnderHoldout } from '../../agent/holdout/draw.js';
import { toRecord } from '../../agent/holdout/to-record.js';
import { markFailures, toOutline } from '../../agent/steps/outline.js';
import { TurnAdvisor } from '../../agent/turn/turn-advisor.js';
import { requestIn, wordsOf } from '../../agent/turn/words.js';
import type { Provenance } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import type { Draw } from '../../model/run-record.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { Turn } from '../../transcript/transcript.js';
import type { Grant } from './mcp.options.js';
import { timesOf, withDates } from './run-id.js';
import type { ReportInput } from './tool.schemas.js';

/** Each note reads the others, so a client that asks without end must not grow it. */
const MOST_NOTES = 200;

/** A report that follows no advice has no `runId`, and is known by a digest of its content. */
export type RunName = { runId: string; isNew?: boolean } | { digest: string };

/**
 * A client's run, as one request sees it. Its draw and a note of each piece of advice are kept in
 * an open run, which the report completes. So a client cannot write them, and a report counts once.
 */
export class McpRun {
  /** Differs between scopes and subjects, so that nobody reaches another's run by its `runId`. */
  readonly id: string;

  private readonly key: string;
  private readonly open: OpenRun;
  private readonly provenance: Provenance;
  private readonly times: { startedAt: number; expiresInMs?: number };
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
    this.key = key;
    this.open = new OpenRun(context, { scope, keys: [key] });
    this.provenance = { source, subjectId, runId };
    this.times = runId ? timesOf(runId) : { startedAt: performance.now() };
    this.firstDraw = runId ? drawFor({ scope, subjectId, runId }, source, holdout) : undefined;
    if ('isNew' in name && name.isNew) this.snapshot = { status: 'missing', now: Date.now() };
  }

  /** The advice after the conversation's last call, or `undefined` if nothing was asked for. */
  async advise(turns: Turn[], options: CaptureOptions): Promise<Advice | undefined> {
    const { settings } = this.context;
    const { scope, tools } = this.grant;
    const history = turns.slice(0, -1);
    const request = requestIn(
      wordsOf({ history, message: turns.at(-1)!.question }, settings.guard),
    );
    if (request === undefined) return undefined;

    const steps = history.flatMap((turn) => turn.steps ?? []);
    const earlier = toOutline(markFailures(steps, settings), tools, settings);
    const isWithheld = this.read(options).then((seen) => this.drawIn(seen)?.group === 'without');
    const advisor = new TurnAdvisor(this.context);
    const situation = {
      scope,
      tools,
      uncheckedTools: Object.keys(tools),
      earlier,
      ofTask: earlier,
      isWithheld,
    };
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
    // A repeated call may have lost its answer, so its own note does not count.
    const notes = (this.snapshot?.state?.turns ?? []).filter(({ id }) => id !== this.note?.id);
    return withoutRepeats(
      advice,
      notes.map(({ offered }) => offered?.[0]),
    );
  }

  /** Under a holdout every run is saved, so that one that is never reported shows as unjudged. */
  get needsSaving(): boolean {
    if (this.snapshot?.status === 'finished') return false;
    return !!this.note || (this.snapshot?.status !== 'open' && isUnderHoldout(this.firstDraw));
  }

  /** Saves what `advise` gave, with none of the user's words. A repeated call replaces its note. */
  async saveNote(job: Job): Promise<void> {
    const { note = { id: 'opening' }, provenance, firstDraw } = this;
    const { startedAt, expiresInMs: dueInMs } = this.times;
    const withNote = ({ state = { turns: [], draw: firstDraw } }: Snapshot) => {
      if (state.turns.length > MOST_NOTES) return undefined;
      const turns = [...state.turns.filter(({ id }) => id !== note.id), note];
      return { state: { ...state, turns }, provenance, dueInMs };
    };
    await job.write((options) =>
      this.open.update(withNote, { ...options, startedAt }, this.snapshot),
    );
  }

  /** Finishes the run. If an earlier report has done that, it gives that one's result. */
  async report(job: Job, turns: Turn[], input: ReportInput): Promise<CaptureReport> {
    const { context, provenance, key } = this;
    const { scope, tools } = this.grant;
    const { runId, success, tokens, durationMs } = input;
    const found = await job.write((options) => this.read(options));
    if (found.status === 'finished') return reportOn(found);

    const { startedAt } = this.times;
    const dated = runId ? withDates(turns, runId) : turns;
    const recording = { scope, provenance, key, startedAt, turns: dated, tools, success };
    const run = await admit(context, job, recording);
    if ('status' in run) return run;

    const all = [...(found.state?.turns ?? []), ...run.turns];
    const draw = this.drawIn(found);
    const record = toRecord(draw, [...all, { tokens, durationMs }]);
    context.monitor.runEnded(record);
    const whole = { ...run, turns: all, draw, record, reviewLessons: true };
    return withErasedTurns(await finishRun(context, job, whole), run.erasedTurns);
  }

  private async read(options: CaptureOptions): Promise<Snapshot> {
    return (this.snapshot ??= await this.open.read(options));
  }

  /** The saved draw holds even if `holdout` has changed since. */
  private drawIn({ state, status }: Snapshot): Draw | undefined {
    return status === 'open' ? state.draw : this.firstDraw;
  }
}
