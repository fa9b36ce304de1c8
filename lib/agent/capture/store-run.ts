import { effectiveVerdict } from '../../model/execution.js';
import type { Evaluation, Execution, Outcome } from '../../model/execution.js';
import { defaultName } from '../../model/graph.js';
import type { Graph } from '../../model/graph.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { withRun } from '../../model/recent-steps.js';
import { MnemosyneException, unwrap } from '../../model/result.js';
import type { RunRecord } from '../../model/run-record.js';
import { chainOf, haveSameKeys } from '../../model/step.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { PreparedCue } from '../../store/capture-pipeline.js';
import type { RememberInput } from '../../store/store.types.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport } from '../agent.types.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { attribute } from '../steps/attribution.js';
import type { Attribution } from '../steps/attribution.js';
import { haveSameSteps, pathOf, toGraph } from '../steps/chain.js';
import type { EndedRun, ScreenedRun } from './ended-run.js';
import type { TurnCue } from './run-state.js';

/** How to write a run that was not saved before. */
interface SingleWrite {
  idempotencyKey: string;
  startedAt: number;
  /** Stores it as a finished task, whose key stays taken after it is pruned. */
  asTask?: { endedAt?: Date };
}

/** A run in the database that waits for its verdict, or one to write at once. */
export type Destination = ({ executionId: string; revision?: string } | SingleWrite) &
  Pick<CaptureOptions, 'reviewLessons'> & { record?: RunRecord };

export interface Judgement {
  outcome: Outcome;
  evaluation?: Evaluation;
}

type JudgedRun = ScreenedRun & Judgement & { cue: PreparedCue };

export async function storeRun(
  context: AgentContext,
  judged: JudgedRun,
  destination: Destination,
  options: CaptureOptions,
): Promise<CaptureReport> {
  const { run, attribution } = judged;
  try {
    return await (attribution
      ? write(context, { ...judged, attribution }, destination, options)
      : writeUnlearned(context, judged, destination, options));
  } catch (error) {
    if (!(error instanceof MnemosyneException) || error.code !== 'NotFound') throw error;
    if (!attribution?.parentId) {
      throw new MnemosyneException('InvalidState', 'the run was erased before it had a verdict');
    }
  }
  // The procedure was deleted since it was offered, and its graph may have been someone's data.
  const offered = run.offered.filter(({ id }) => id !== attribution.parentId);
  const without = { ...run, offered };
  const another = attribute(without, context.settings.ignoreTools);
  if (!another && !isUnderHoldout(run.draw)) return { status: 'skipped', reason: 'no_tools' };
  return storeRun(context, { ...judged, run: without, attribution: another }, destination, options);
}

async function write(
  context: AgentContext,
  { run, capture, attribution, cue, outcome, evaluation }: JudgedRun & { attribution: Attribution },
  destination: Destination,
  callOptions: CaptureOptions,
): Promise<CaptureReport> {
  const { scope, provenance } = run;
  const { followed, parentId } = attribution;
  const options = { ...cue.options, ...callOptions };
  const procedure = followed ?? (await findSameSteps(context, run, attribution, options));
  const graph = procedure?.graph ?? attribution.graph;
  const input: RememberInput = {
    scope,
    provenance,
    outcome,
    evaluation,
    errors: run.errors,
    record: destination.record,
    parentId,
    impersonal: true,
    graph,
    ...turnsOf({ run, capture, attribution }, graph),
    question: capture.question!,
    embedding: cue.embedding!,
    intent: cue.intent,
  };

  const ownGraph = effectiveVerdict(outcome, evaluation).success ? toGraph(run.outline) : undefined;
  const recentSteps = procedure && ownGraph && withRun(procedure, ownGraph);
  const steps = recentSteps && { reasonletId: procedure.id, recentSteps };

  if (!('executionId' in destination)) {
    const { idempotencyKey, startedAt, asTask } = destination;
    const whole = { ...input, idempotencyKey };
    const { executionId, reasonletId, kind } =
      asTask && context.runs
        ? await context.runs.rememberTask(whole, { ...asTask, steps }, { ...options, startedAt })
        : unwrap(await context.store.remember(whole, { ...options, startedAt }));
    const verdict = effectiveVerdict(outcome, evaluation);
    return { status: 'stored', executionId, reasonletId, kind, verdict };
  }

  const { executionId } = destination;
  const { remembered, verdict } = await context.runs!.complete(destination, input, steps, options);
  if (remembered && verdict) {
    const { reasonletId, kind } = remembered;
    return { status: 'stored', executionId, reasonletId, kind, verdict };
  }
  // An earlier try got through, or someone else ended or changed the run.
  const finished = await context.runs!.read({ scope, executionId }, options);
  return reportOnFinished(finished.run?.execution);
}

async function writeUnlearned(
  { runs }: AgentContext,
  { run: { scope, provenance, errors }, outcome, evaluation }: JudgedRun,
  destination: Destination,
  options: CaptureOptions,
): Promise<CaptureReport> {
  const judged = { scope, provenance, outcome, evaluation, errors, record: destination.record };
  if ('executionId' in destination) {
    const { executionId, revision } = destination;
    const { verdict } = await runs!.completeUnlearned(
      { ...judged, executionId, revision },
      options,
    );
    if (verdict) return { status: 'recorded', executionId, verdict };
    return reportOnFinished((await runs!.read({ scope, executionId }, options)).run?.execution);
  }
  const { idempotencyKey: executionId, startedAt } = destination;
  await runs!.addUnlearned({ ...judged, executionId }, { ...options, startedAt });
  return { status: 'recorded', executionId, verdict: effectiveVerdict(outcome, evaluation) };
}

/** A run with other arguments or repeats belongs to the procedure with its steps, shown or not. */
async function findSameSteps(
  { runs }: AgentContext,
  { scope, offered }: EndedRun,
  { graph, parentId }: Attribution,
  options: CaptureOptions,
): Promise<Reasonlet | undefined> {
  const named = (await runs?.findLearned({ scope, name: defaultName(graph) }, options)) ?? [];
  const alike = named.filter((reasonlet) => haveSameSteps(reasonlet.graph, graph));
  const key = offered.find(({ id }) => id === parentId)?.definitionKey;
  return alike.find(({ definitionKey }) => definitionKey === key) ?? alike[0];
}

export function reportOnFinished(execution: Execution | undefined): CaptureReport {
  if (!execution?.verdict) return { status: 'skipped', reason: 'task_finished' };
  const { id: executionId, reasonletId, verdict } = execution;
  if (!reasonletId) return { status: 'recorded', executionId, verdict };
  return { status: 'stored', executionId, reasonletId, verdict, kind: 'execution_only' };
}

/** Only a run that may have succeeded teaches them. */
export function otherCuesOf({ run, attribution }: ScreenedRun): TurnCue[] {
  if (!attribution || run.outcome?.success === false) return [];
  return run.turnCues?.filter(({ question }) => question !== run.question) ?? [];
}

/** A turn counts the run's own steps, which a definition that it followed may not repeat. */
function turnsOf(screened: ScreenedRun, graph: Graph): Pick<RememberInput, 'turn' | 'otherTurns'> {
  const { outline, turnCues = [], question: main, vectors } = screened.run;
  if (!haveSameKeys(chainOf(graph) ?? [], pathOf(outline))) return {};
  return {
    turn: turnCues.find(({ question }) => question === main)?.turn,
    otherTurns: otherCuesOf(screened).map((cue) => ({
      ...cue,
      embedding: vectors.get(cue.question)!,
    })),
  };
}
