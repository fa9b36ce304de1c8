// Joins what a scope holds with what its parent passes on.
import { toolsOf } from '../model/graph.js';
import type { Reasonlet } from '../model/reasonlet.js';
import type { Rule } from '../model/rule.js';
import type { LessonCandidate } from '../store/lessons.types.js';
import type { Candidate, CandidateVersion } from '../store/store.types.js';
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

const NO_RUNS = {
  runs: 0,
  successes: 0,
  judgedRuns: 0,
  judgedSuccesses: 0,
  lastExecutedAt: null,
  lastSuccessAt: null,
};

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
  { version: held, lineageId = held?.reasonlet.lineageId ?? id }: Omit<Standing, 'key' | 'isOwn'>,
): CandidateVersion | undefined {
  const own = held?.reasonlet;
  if (own?.status === 'retired') return undefined;
  if (own?.status === 'active' && !own.inherited) {
    return { ...held!, reasonlet: { ...own, instructions } };
  }
  const reasonlet: Reasonlet = {
    // A call that names the parent's id brings the scope's copy up to date.
    id: own?.status === 'active' ? own.id : id,
    name,
    intent: intent ?? null,
    version: own?.version ?? '1.0',
    graph,
    parentId: own?.parentId ?? null,
    lineageId,
    status: 'active',
    definitionKey: key,
    instructions,
    inherited: true,
    createdAt: own?.createdAt ?? decidedAt,
  };
  return {
    ...(held ?? { metrics: { ...NO_RUNS }, recentVerdicts: [] }),
    reasonlet,
    authored: true,
  };
}

/** Leaves out the cues below `least`. A candidate keeps its nearest, so that none is lost. */
function trimmed(candidate: Candidate, least: number): Candidate {
  const { similarities, details } = candidate;
  const end = Math.max(1, similarities.findLastIndex((similarity) => similarity >= least) + 1);
  return {
    ...candidate,
    similarities: similarities.slice(0, end),
    details: details?.slice(0, end),
  };
}

/**
 * Weighing takes time with the square of the cues, so the scope and its parent share one read's
 * number of them, as if both were in one scope.
 */
function nearestOfBoth(own: Candidate[], inherited: NearCue[], limit: number) {
  const ownCues = own.flatMap(({ similarities }) => similarities);
  const all = Float64Array.from([...ownCues, ...inherited.map(({ similarity }) => similarity)]);
  const least = all.sort().at(-Math.max(limit, ownCues.length));
  if (least === undefined || inherited.length === 0) return { own, inherited };
  return {
    own: own.map((candidate) => trimmed(candidate, least)),
    inherited: inherited.filter(
      ({ similarity }, index) => index < LEAST_INHERITED_CUES || similarity >= least,
    ),
  };
}

/** The scope's cues of a procedure, if it has any, with the parent's questions among them. */
function withCues(copy: Candidate | undefined, version: CandidateVersion, near: NearCue[] = []) {
  const [similarities, details] = [[...(copy?.similarities ?? [])], [...(copy?.details ?? [])]];
  for (const { similarity, sketch, question } of near) {
    const place = similarities.findLastIndex((other) => other >= similarity) + 1;
    similarities.splice(place, 0, similarity);
    details.splice(place, 0, { reasonletId: version.reasonlet.id, sketch, question });
  }
  return { similarities, details, versions: [version] };
}

export function inheritCandidates(
  found: { candidates: Candidate[]; standings: Standing[] },
  parent: Inheritance,
  { near, limit, requiredTools }: { near: NearCue[]; limit: number; requiredTools?: string[] },
): Candidate[] {
  const standings = new Map(found.standings.map((standing) => [standing.key, standing]));
  const isInherited = (key: string) => parent.procedures.has(key) && !standings.get(key)?.isOwn;
  const inheritedCues = near.filter(({ key }) => isInherited(key));
  const { own, inherited } = nearestOfBoth(found.candidates, inheritedCues, limit);

  const candidates: Candidate[] = [];
  const byKey = new Map<string, { copy?: Candidate; cues: NearCue[] }>();
  for (const candidate of own) {
    const key = keyOf(candidate);
    if (key !== undefined && isInherited(key)) byKey.set(key, { copy: candidate, cues: [] });
    // A copy is offered only while the parent has its key.
    else if (!candidate.versions[0]!.reasonlet.inherited) candidates.push(candidate);
  }
  for (const cue of inherited) {
    if (!byKey.get(cue.key)?.cues.push(cue)) byKey.set(cue.key, { cues: [cue] });
  }

  for (const [key, { copy, cues }] of byKey) {
    const procedure = parent.procedures.get(key)!;
    const version = versionOf(procedure, standings.get(key) ?? { version: copy!.versions[0] });
    if (!version) continue;
    const lacksTool = (tool: string) => !requiredTools!.includes(tool);
    if (requiredTools && toolsOf(version.reasonlet.graph).some(lacksTool)) continue;
    const { similarities, details, versions } = withCues(copy, version, cues);
    candidates.push({
      similarities,
      details,
      cues: (copy?.cues ?? 0) + procedure.cues.length,
      versions,
    });
  }
  return candidates.sort((a, b) => b.similarities[0]! - a.similarities[0]!);
}

/** A lesson on a procedure goes with its key, also where the scope has defined that itself. */
export function inheritLessons(
  own: LessonCandidate[],
  parent: Inheritance,
  candidates: Candidate[],
  availableTools: string[] | undefined,
): LessonCandidate[] {
  if (parent.lessons.length === 0) return own;
  const lineages = new Map(
    candidates.map((it) => [keyOf(it), it.versions[0]!.reasonlet.lineageId]),
  );
  const written = own.filter(({ origin }) => origin === 'person');
  const inherited = parent.lessons.flatMap(({ id, text, tool, procedure }): LessonCandidate[] => {
    const lineageId = procedure === undefined ? undefined : lineages.get(procedure);
    const isOffTopic = tool === undefined && procedure !== undefined && lineageId === undefined;
    if (isOffTopic || (tool !== undefined && availableTools?.includes(tool) === false)) return [];

    const alike = written.filter((it) => it.tool === tool && it.lineageId === lineageId);
    let unlessOwn: Promise<string | undefined> | undefined;
    const readText = () =>
      (unlessOwn ??= Promise.all(alike.map((it) => it.readText())).then((texts) =>
        texts.includes(text) ? undefined : text,
      ));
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
