import { toolsOf } from '../model/graph.js';
import type { Reasonlet } from '../model/reasonlet.js';
import { failuresInARow, outlooksOf, versionNumber } from './outlook.js';
import type { Outlook } from './outlook.js';
import type { Weights } from './ranking.options.js';
import type { Evidence, Match } from './recall.types.js';
import type { Relevance } from './relevance.js';

/** The least expected success of a healthy procedure. */
const HEALTHY = 2 / 3;
/** The expected success that costs half of `reliabilityWeight`. */
const DOUBTFUL = 0.6;
/** The weight of a match that only one subject has run, beside one that others have run too. */
const ONE_SUBJECT_TRUST = 0.7;
/** To stand in for a broken lineage, another must fit within `margin` of it, or this well. */
const SAME_TASK = { margin: 0.1, fit: 0.8 };

/** A lineage that passed the cut-off. */
type Matching = Relevance & { cutOff: number };

/** An S-curve: healthy procedures differ little, so that relevance decides among them. */
function riskOf(expectedSuccess: number, { reliabilityWeight }: Weights): number {
  const failing = (DOUBTFUL * (1 - expectedSuccess)) ** 3;
  const working = ((1 - DOUBTFUL) * expectedSuccess) ** 3;
  return (reliabilityWeight * failing) / (failing + working);
}

function evidenceOf({ version, onTrial }: Outlook): Evidence {
  const { metrics, recentVerdicts, authored } = version;
  return {
    recentRuns: recentVerdicts.length,
    recentFailures: recentVerdicts.filter(({ success }) => !success).length,
    failuresInARow: failuresInARow(version),
    authored,
    onTrial,
    ...metrics,
  };
}

function toMatch(lineage: Matching, outlook: Outlook, trust: number, weights: Weights): Match {
  const { version, successRate } = outlook;
  const expectedSuccess = outlook.expectedSuccess * trust;
  const reliability = -riskOf(expectedSuccess, weights);
  // All that a healthy record can cost, so that no neighbour overtakes on a better one.
  const earnsBonus = lineage.isWordForWord && outlook.expectedSuccess >= HEALTHY;
  const wordForWord = earnsBonus ? riskOf(Math.min(HEALTHY, trust * 0.9), weights) : 0;
  const total = lineage.score.relevance + reliability + wordForWord;
  return {
    reasonlet: version.reasonlet,
    score: {
      total,
      ...lineage.score,
      cutOff: lineage.cutOff,
      reliability,
      wordForWord,
      successRate,
      expectedSuccess,
    },
    evidence: evidenceOf(outlook),
  };
}

/** Whether it ends with the definition's last tool, and leaves out some of the others. */
function isShortcut(learned: Reasonlet, defined: Reasonlet): boolean {
  const lastTool = ({ graph }: Reasonlet) => graph.nodes.findLast(({ tool }) => tool)?.tool;
  const [tools, required] = [toolsOf(learned.graph), toolsOf(defined.graph)];
  return (
    lastTool(learned) === lastTool(defined) &&
    tools.length < required.length &&
    tools.every((tool) => required.includes(tool))
  );
}

function withoutShortcuts(matches: Match[]): Match[] {
  const isDefined = ({ reasonlet, evidence }: Match) =>
    evidence.authored || reasonlet.definitionKey;
  const definitions = matches.filter(isDefined);
  return matches.filter(
    (match) =>
      isDefined(match) ||
      !definitions.some(({ reasonlet }) => isShortcut(match.reasonlet, reasonlet)),
  );
}

function canStandIn({ score, hasOtherName }: Relevance, broken: Relevance): boolean {
  if (hasOtherName) return false;
  return score.fit >= Math.min(broken.score.fit - SAME_TASK.margin, SAME_TASK.fit);
}

function bestFirst(a: Match, b: Match): number {
  return (
    b.score.total - a.score.total ||
    versionNumber(b) - versionNumber(a) ||
    a.reasonlet.id.localeCompare(b.reasonlet.id)
  );
}

/** Scores every version that can be offered, best first. docs/ranking.md works an example. */
export function rank(matching: Matching[], weights: Weights): Match[] {
  const versions = matching.flatMap((lineage) =>
    outlooksOf(lineage.candidate.versions, weights).map((outlook) => ({ lineage, outlook })),
  );
  const working = versions.filter(({ outlook }) => !outlook.broken);
  const broken = versions
    .map(({ lineage }) => lineage)
    .filter((lineage) => !lineage.hasOtherName && !working.some((it) => it.lineage === lineage));
  const offered = working.filter(
    ({ lineage, outlook }) =>
      outlook.version.authored || broken.every((other) => canStandIn(lineage, other)),
  );

  const contested = offered.some(({ outlook }) => !outlook.version.runByOneSubject);
  const matches = offered.map(({ lineage, outlook }) => {
    const { runByOneSubject, authored } = outlook.version;
    const trust = contested && runByOneSubject && !authored ? ONE_SUBJECT_TRUST : 1;
    return toMatch(lineage, outlook, trust, weights);
  });
  return withoutShortcuts(matches).sort(bestFirst);
}

export function onePerLineage(matches: Match[]): Match[] {
  const firsts = new Map<string, Match>();
  for (const match of matches) {
    if (!firsts.has(match.reasonlet.lineageId)) firsts.set(match.reasonlet.lineageId, match);
  }
  return [...firsts.values()];
}
