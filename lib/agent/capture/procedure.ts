import { effectiveVerdict } from '../../model/execution.js';
import { defaultName } from '../../model/graph.js';
import type { Graph } from '../../model/graph.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { withRun } from '../../model/recent-steps.js';
import { chainOf, haveSameKeys } from '../../model/step.js';
import type { CallOptions } from '../../store/call-options.js';
import type { PreparedCue } from '../../store/capture-pipeline.js';
import type { FinishRunInput } from '../../store/run.store.js';
import type { AgentContext } from '../agent.context.js';
import type { Attribution } from '../steps/attribution.js';
import { haveSameSteps, pathOf, toGraph } from '../steps/chain.js';
import type { EndedRun } from './ended-run.js';
import type { Judgement } from './judge.js';
import { cueOf, latestOf, outlineOf, requestsOf, turnCuesOf } from './run-state.js';

/** A run's request as the host's guard let it through, with its vector and intent. */
export type LearnedCue = PreparedCue & { question: string };

interface Attributed {
  run: EndedRun;
  judgement: Judgement;
  cue: LearnedCue;
  attribution: Attribution;
  offered: Reasonlet[];
}

/** What a judged run teaches: the procedure that it counts on, and its cues. */
export async function toProcedure(
  context: AgentContext,
  attributed: Attributed,
  options: CallOptions,
): Promise<Pick<FinishRunInput, 'procedure' | 'steps'>> {
  const { run, judgement, cue, attribution } = attributed;
  const known = attribution.followed ?? (await findSameSteps(context, attributed, options));
  const graph = known?.graph ?? attribution.graph;

  const { success } = effectiveVerdict(judgement.outcome, judgement.evaluation);
  const ownGraph = success ? toGraph(outlineOf(run.turns)) : undefined;
  const recentSteps = known && ownGraph && withRun(known, ownGraph);
  return {
    procedure: {
      graph,
      parentId: attribution.parentId,
      impersonal: true,
      question: cue.question,
      embedding: cue.embedding!,
      intent: cue.intent,
      ...turnCuesFor(run, graph),
    },
    steps: recentSteps && { reasonletId: known.id, recentSteps },
  };
}

/** The requests of the other turns. Only a run that may have succeeded teaches them. */
export function cuesToEmbed({ turns, ending }: EndedRun): string[] {
  if (ending.outcome?.success === false) return [];
  const main = cueOf(turns);
  return latestOf(requestsOf(turns)).filter((question) => question !== main);
}

/** A turn counts the run's own steps, which a definition that it followed may not repeat. */
function turnCuesFor({ turns, ending, vectors }: EndedRun, graph: Graph) {
  if (!haveSameKeys(chainOf(graph) ?? [], pathOf(outlineOf(turns)))) return {};
  const [main, cues] = [cueOf(turns), turnCuesOf(turns)];
  const others = ending.outcome?.success === false ? [] : cues.filter((it) => it.question !== main);
  return {
    turn: cues.find(({ question }) => question === main)?.turn,
    otherTurns: others.map((cue) => ({ ...cue, embedding: vectors.get(cue.question)! })),
  };
}

/** A run with other arguments or repeats belongs to the procedure with its steps, shown or not. */
async function findSameSteps(
  { runs }: AgentContext,
  { run: { scope }, offered, attribution: { graph, parentId } }: Attributed,
  options: CallOptions,
): Promise<Reasonlet | undefined> {
  const named = await runs.findLearned({ scope, name: defaultName(graph) }, options);
  const alike = named.filter((reasonlet) => haveSameSteps(reasonlet.graph, graph));
  const key = offered.find(({ id }) => id === parentId)?.definitionKey;
  return alike.find(({ definitionKey }) => definitionKey === key) ?? alike[0];
}
