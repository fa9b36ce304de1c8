import type { Advice } from '../../advice/advice.types.js';
import type { Advisor } from '../../advice/advisor.js';
import { withoutRepeats } from '../../advice/parts.js';
import { progressOf } from '../../advice/progress.js';
import { toShowable } from '../../advice/prompt.js';
import { recallInput } from '../../memory/memory.schemas.js';
import { check } from '../../model/fields.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { unwrap } from '../../model/result.js';
import type { Rule } from '../../model/rule.js';
import { keyOf } from '../../model/step.js';
import type { CaptureOptions, KnownVectors } from '../../store/call-options.js';
import { isHeld } from '../../transcript/held-calls.js';
import type { DeclaredTools, ToolCall } from '../../transcript/transcript.js';
import type { AgentContext } from '../agent.context.js';
import { checksToAdvise } from '../rules/turn-checks.js';
import { pathOf } from '../steps/chain.js';
import { markFailures, toOutline } from '../steps/outline.js';
import type { Outline } from '../steps/outline.js';
import { AdviceLog } from './advice-log.js';

export const noAdvice = (): Advice => ({ procedures: [], next: [], lessons: [] });

/** Where a conversation stands as a turn begins. */
export interface Situation {
  scope: string;
  tools: DeclaredTools;
  /** Default: all of `tools`. */
  activeTools?: string[];
  /** Those whose calls cannot be held. */
  uncheckedTools?: string[];
  /** The steps of the turns before this one. */
  earlier: Outline;
  /** Those of them that are known to serve the same request, which only a task can tell. */
  ofTask: Outline;
  isWithheld: boolean | Promise<boolean>;
}

/** Advises the model calls of one turn, and notes what they were told. */
export class TurnAdvisor {
  readonly log = new AdviceLog();
  /** The procedures that the model has seen, by id. */
  readonly offered = new Map<string, Reasonlet>();
  readonly vectors: KnownVectors = new Map();

  private readonly bestShown = new Set<string | undefined>();
  private consulted: { advisor: Advisor; situation: Situation; rules: Rule[] } | undefined;
  /** An entry for each model response, so that the host's functions see each call once. */
  private readonly outlines: Outline[] = [];

  constructor(private readonly context: AgentContext) {}

  /** The turn's one embedding and one read. Gives the rules that came with it. */
  async consult(request: string, situation: Situation, options: CaptureOptions): Promise<Rule[]> {
    const { prefetch } = this.context.settings;
    const query = { ...check(recallInput, this.queryFor(request, situation)), prefetch };
    const { vectors } = this;
    const { advisor, rules } = await this.context.recaller.consult(query, { ...options, vectors });
    await situation.isWithheld;
    options.signal?.throwIfAborted();
    this.consulted = { advisor, situation, rules };
    return rules;
  }

  /** What to show after these model responses. It makes no query. */
  async advise(steps: ToolCall[][], { signal }: CaptureOptions): Promise<Advice> {
    if (!this.consulted) return noAdvice();
    const { advisor, situation, rules } = this.consulted;
    const { settings } = this.context;
    for (const calls of steps.slice(this.outlines.length)) {
      this.outlines.push(toOutline(markFailures([calls], settings), situation.tools, settings));
    }
    const refused = steps.flat().flatMap((call) => (call.refused ? call.tool : []));
    // A held call is no step, so the run would seem to stand just before it still.
    const held = (steps.at(-1) ?? []).filter(isHeld).map(({ tool }) => tool);
    const advice = await adviseAfter(advisor, situation, this.outlines.flat(), [
      ...refused,
      ...held,
    ]);
    // Runs hold the look-ups that memory made, so a hint at one could rest on memory's own guess.
    if (advice.next.some(({ tool }) => settings.prefetch.includes(tool))) advice.next = [];
    const done = [...situation.earlier, ...this.outlines.flat()];
    const checks = checksToAdvise(rules, situation, done, settings);
    return this.admit(
      toShowable({ ...advice, ...(checks.length > 0 && { checks }) }, situation.tools),
      situation,
      signal,
    );
  }

  /** The procedures for a question that the model wrote. */
  async find(question: string, situation: Situation, options: CaptureOptions): Promise<Advice> {
    const { vectors } = this;
    const query = this.queryFor(question, situation);
    const procedures = unwrap(await this.context.memory.recall(query, { ...options, vectors }));
    const advice = withoutRepeats({ ...noAdvice(), procedures }, [...this.bestShown]);
    return this.admit(advice, situation, options.signal);
  }

  private queryFor(question: string, { scope, tools, activeTools }: Situation) {
    const { top, minSimilarity } = this.context.settings.recall;
    const availableTools = activeTools ?? Object.keys(tools);
    return { scope, question, top, minSimilarity, availableTools };
  }

  private async admit(advice: Advice, situation: Situation, signal: AbortSignal | undefined) {
    const isWithheld = await situation.isWithheld;
    // What comes too late is not shown, and must not count as shown.
    signal?.throwIfAborted();
    const steps = { earlier: situation.earlier, own: this.outlines.flat() };
    const shown = this.log.admit(advice, steps, isWithheld);
    for (const { reasonlet } of shown.procedures) this.offered.set(reasonlet.id, reasonlet);
    this.bestShown.add(shown.procedures[0]?.reasonlet.id);
    return shown;
  }
}

/** If nothing follows from all the earlier steps, the user may have moved on to a new request. */
async function adviseAfter(
  advisor: Advisor,
  { earlier, ofTask }: Situation,
  own: Outline,
  refused: string[],
) {
  const after = (before: Outline) => {
    const outline = [...before, ...own];
    const progress = { ...progressOf(outline.flat()), path: pathOf(outline) };
    return advisor.advise({ ...progress, followsResult: own.length > 0 }, refused);
  };
  const continued = await after(earlier);
  if (continued.next.length > 0 || earlier.length <= ofTask.length) return continued;

  const anew = await after(ofTask);
  // A request resembles its own earlier turns, so a new start takes a new step and a whole procedure.
  const done = new Set(pathOf(earlier).map(keyOf));
  const isNew = anew.next.some((step) => !done.has(keyOf(step)));
  return isNew && (ofTask.length > 0 || anew.procedures.length > 0) ? anew : continued;
}
