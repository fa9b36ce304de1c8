// Joins what a scope holds with what its parent passes on.
import { toolsOf } from '../model/graph.js';
import type { Rule } from '../model/rule.js';
import type { LessonCandidate } from '../store/lessons.types.js';
import type { Candidate, CandidateVersion, CueDetails } from '../store/store.types.js';
import type { Inheritance, InheritedProcedure, NearCue } from './inheritance.js';

/** What a scope holds under a key of its parent's. */
export interface Standing {
  key: string;
  /** The scope has defined the key itself. */
  isOwn: boolean;
  lineageId?: string;
  /** A departure that the scope has approved, or else its version with the parent's graph. */
  version?: CandidateVersion;
}

/** However many of the scope's own cues are nearer, this many of the parent's are weighed. */
const LEAST_INHERITED_CUES = 8;

const NO_RUNS = { runs: 0, successes: 0, judgedRuns: 0, judgedSuccesses: 0 };

const keyOf = ({ versions }: Candidate) => versions[0]?.reasonlet.definitionKey;

/** The parent's keys that the scope's own cues lead to, and whose candidate is not the parent's version. */
export function unsettledKeys(own: Candidate[], parent: Inheritance): string[] {
  return own.flatMap((candidate) => {
    const procedure = parent.procedures.get(keyOf(candidate) ?? '');
    return procedure && candidate.versions[0]!.reasonlet.id !== procedure.id ? procedure.key : [];
  });
}

/** The ids of the copies that are as the parent has them. */
export function currentCopies(standings: Standing[], parent: Inheritance): string[] {
  return standings.flatMap(({ key, version }) => {
    const { id, name, intent = null } = parent.procedures.get(key)!;
    const own = version?.reasonlet;
    return own?.status === 'active' && own.id === id && own.name === name && own.intent === intent
      ? id
      : [];
  });
}

/** The version to offer: the parent's text with the scope's own track record, or the scope's choice. */
export function versionOf(
  { id, key, name, intent, graph, instructions, decidedAt }: InheritedProcedure,
  { lineageId = id, version: held }: Omit<Standing, 'key' | 'isOwn'>,
): CandidateVersion | undefined {
  const own = held?.reasonlet;
  if (own?.status === 'retired') return undefined;
  const prose = instructions !== undefined && { instructions };
  if (own?.status === 'active' && !own.inherited)
    return { ...held!, reasonlet: { ...own, ...prose } };
  return {
    metrics: { ...NO_RUNS, lastExecutedAt: null, lastSuccessAt: null },
    recentVerdicts: [],
    ...held,
    authored: true,
    reasonlet: {
      ...{ lineageId, version: '1.0', parentId: null, createdAt: decidedAt },
      ...own,
      // A call that names the parent's id brings the scope's copy up to date.
      id: own?.status === 'active' ? own.id : id,
      ...{ name, intent: intent ?? null, graph, definitionKey: key, ...prose },
      status: 'active',
      inherited: true,
    },
  };
}

function withCues(own: Candidate | undefined, version: CandidateVersion, near: NearCue[]) {
  const reasonletId = version.reasonlet.id;
  const cues: [number, CueDetails][] = [
    ...(own?.details ?? []).map((cue, index): [number, CueDetails] => [
      own!.similarities[index]!,
      cue,
    ]),
    ...near.map(({ similarity, sketch, question }): [number, CueDetails] => [
      similarity,
      { reasonletId, sketch, question },
    ]),
  ].sort(([a], [b]) => b - a);
  return {
    similarities: cues.map(([similarity]) => similarity),
    details: cues.map(([, cue]) => cue),
    versions: [version],
  };
}

export function inheritCandidates(
  { candidates: own, ...found }: { candidates: Candidate[]; standings: Standing[] },
  parent: Inheritance,
  { limit, requiredTools, ...query }: { near: NearCue[]; limit: number; requiredTools?: string[] },
): Candidate[] {
  const standings = new Map(found.standings.map((standing) => [standing.key, standing]));
  const isInherited = (key = '') => parent.procedures.has(key) && !standings.get(key)?.isOwn;
  // Weighing takes time with the square of the cues, so those beyond the read's size stay out.
  const ownCues = own.flatMap(({ similarities }) => similarities).sort((a, b) => b - a);
  const near = query.near
    .filter(({ key }) => isInherited(key))
    .filter(
      ({ similarity }, index) =>
        index < LEAST_INHERITED_CUES || similarity >= (ownCues[limit - index - 1] ?? -1),
    );

  const keys = new Set([...near.map(({ key }) => key), ...own.map(keyOf).filter(isInherited)]);
  const inherited = [...keys].flatMap((key): Candidate[] => {
    const procedure = parent.procedures.get(key!)!;
    const copy = own.find((candidate) => keyOf(candidate) === key);
    const version = versionOf(procedure, standings.get(key!) ?? { version: copy!.versions[0] });
    const lacksTool = (tool: string) => requiredTools?.includes(tool) === false;
    if (!version || toolsOf(version.reasonlet.graph).some(lacksTool)) return [];
    const cues = (copy?.cues ?? 0) + procedure.cues.length;
    return [
      {
        cues,
        ...withCues(
          copy,
          version,
          near.filter((cue) => cue.key === key),
        ),
      },
    ];
  });
  // A copy is offered only while the parent has its key.
  const others = own.filter((it) => !keys.has(keyOf(it)) && !it.versions[0]!.reasonlet.inherited);
  return [...others, ...inherited].sort((a, b) => b.similarities[0]! - a.similarities[0]!);
}

/** A lesson on a procedure goes with its key, also where the scope has defined that itself. */
export function inheritLessons(
  own: LessonCandidate[],
  parent: Inheritance,
  candidates: Candidate[],
  availableTools: string[] | undefined,
): LessonCandidate[] {
  const inherited = parent.lessons.flatMap(({ id, text, tool, procedure }): LessonCandidate[] => {
    const topic = candidates.find((it) => procedure !== undefined && keyOf(it) === procedure);
    const lineageId = topic?.versions[0]!.reasonlet.lineageId;
    if (
      tool === undefined
        ? procedure !== undefined && !topic
        : availableTools?.includes(tool) === false
    ) {
      return [];
    }
    const alike = own.filter(
      (it) => it.origin === 'person' && it.tool === tool && it.lineageId === lineageId,
    );
    const readText = async () =>
      (await Promise.all(alike.map((it) => it.readText()))).includes(text) ? undefined : text;
    return [{ id, origin: 'person', tool, lineageId, readText }];
  });
  return [...inherited, ...own];
}

/** The rules that a scope's people have retired, and those that its runs speak against. */
export interface Refusals {
  retired: string[];
  refuted: string[];
}

/** A person's decision in the scope comes first, then one in the parent, and then the scope's evidence. */
export function inheritRules(
  { rules: own, refusals: { retired, refuted } }: { rules: Rule[]; refusals: Refusals },
  parent: Inheritance,
  prefetch: string[] = [],
): Rule[] {
  const rules = new Map(own.map((rule) => [rule.id, rule]));
  for (const rule of parent.rules) {
    if (rule.kind === 'prefetch' && !prefetch.includes(rule.tool)) continue;
    const held = rules.get(rule.id);
    if (held?.approved || retired.includes(rule.id)) continue;
    if (rule.approved || (!held && !refuted.includes(rule.id))) rules.set(rule.id, rule);
  }
  return [...rules.values()];
}
