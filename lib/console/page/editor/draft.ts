// A definition as its form holds it.
import type { Graph, GraphEdge, GraphNode } from '../../../model/graph.js';
import type { DefinitionText } from '../../../store/editing.types.js';
import { linesIn } from '../format.js';

export interface Way {
  condition: string;
  /** A step's `key`. */
  to: number;
}

export interface DraftStep {
  key: number;
  tool: string;
  name: string;
  /** Without them, it leads to the step below, wherever it is moved. */
  ways?: Way[];
  /** What it was, for all that the form does not show. */
  node?: GraphNode;
}

export interface Draft {
  name: string;
  requests: string;
  instructions: string;
  steps: DraftStep[];
  /** What it was, as for a step. */
  from?: DefinitionText;
}

export const BLANK: Draft = { name: '', requests: '', instructions: '', steps: [] };

/** The only node of the model's `NO_STEPS`, whose module is not fit for a browser. */
const NO_STEPS = 'instructions';

function stepsOf({ nodes, edges }: Graph): DraftStep[] {
  if (nodes.length === 1 && nodes[0]!.type === NO_STEPS) return [];
  const keys = new Map(nodes.map(({ id }, key) => [id, key]));
  return nodes.map((node, key) => {
    const ways = edges
      .filter(({ from }) => from === node.id)
      .map(({ to, condition = '' }) => ({ condition, to: keys.get(to)! }));
    const leadsOn =
      key === nodes.length - 1
        ? ways.length === 0
        : ways.length === 1 && ways[0]!.to === key + 1 && !ways[0]!.condition;
    const { tool = '', name = '' } = node;
    return { key, tool, name, ways: leadsOn ? undefined : ways, node };
  });
}

const requestsOf = (questions: string[]) =>
  questions.map((question) => linesIn(question).join(' ')).join('\n');

export function toDraft(from: DefinitionText): Draft {
  const { name, questions, instructions = '', graph } = from;
  return { name, requests: requestsOf(questions), instructions, steps: stepsOf(graph), from };
}

export const waysOf = (steps: DraftStep[], index: number): Way[] =>
  steps[index]!.ways ??
  steps.slice(index + 1, index + 2).map(({ key }) => ({ condition: '', to: key }));

/** What led to the step leads on to where it led, if that is one place. */
export function withoutStep(steps: DraftStep[], index: number): DraftStep[] {
  const { key } = steps[index]!;
  const [onward, other] = waysOf(steps, index);
  const heir = onward && !other && onward.to !== key ? onward.to : undefined;
  const redirect = (way: Way) =>
    way.to !== key ? way : heir === undefined ? [] : { ...way, to: heir };
  return steps
    .map((step, place) => {
      const needsOwnWays = step.ways ?? (place === index - 1 && steps[index]!.ways);
      return needsOwnWays ? { ...step, ways: waysOf(steps, place).flatMap(redirect) } : step;
    })
    .toSpliced(index, 1);
}

function toNode({ node, ...step }: DraftStep, id: string): GraphNode {
  const tool = step.tool.trim() || undefined;
  const name = step.name === node?.name ? node.name : step.name.trim() || undefined;
  if (node && node.tool === tool) return { ...node, name };

  // These tell how runs called the tool that the step no longer has.
  const { arguments: _, stepName, repeated, ...others } = node?.properties ?? {};
  const properties = Object.keys(others).length > 0 ? others : undefined;
  return { id, type: tool ? 'tool' : 'agent', name, tool, properties };
}

function toGraph(steps: DraftStep[], properties: Graph['properties']): Graph {
  if (steps.length === 0) return { nodes: [{ id: NO_STEPS, type: NO_STEPS }], edges: [] };

  const taken = new Set(steps.map(({ node }) => node?.id));
  function newId({ tool }: DraftStep): string {
    const stem = tool.trim() || 'step';
    let id = stem;
    for (let number = 2; taken.has(id); number++) id = `${stem}-${number}`;
    taken.add(id);
    return id;
  }
  const ids = new Map(steps.map((step) => [step.key, step.node?.id ?? newId(step)]));
  const edges = steps.flatMap(({ key }, index) =>
    waysOf(steps, index).map(({ to, condition }): GraphEdge => ({
      from: ids.get(key)!,
      to: ids.get(to)!,
      condition: condition.trim() || undefined,
    })),
  );
  return { nodes: steps.map((step) => toNode(step, ids.get(step.key)!)), edges, properties };
}

export function toText({ name, requests, instructions, steps, from }: Draft): DefinitionText {
  const hasSameRequests = from && requests === requestsOf(from.questions);
  return {
    name: name.trim(),
    intent: from?.intent,
    questions: hasSameRequests ? from.questions : linesIn(requests),
    instructions: instructions.trim() || undefined,
    graph: toGraph(steps, from?.graph.properties),
  };
}
