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
/** A lineage contends with another if it fits within `margin` of that one, or as well as `fit`. */
const CONTENTION = {
  withBroken: { margin: 0.1, fit: 0.8 },
  withOneSubject: { margin: 0.03, fit: 0.7 },
};

/** A lineage that passed the cut-off. */
type Matching = Relevance & { cutOff: number };

interface Contender {
  lineage: Matching;
  outlook: Outlook;
}

/** A version that suits the request, and is not offered. */
export interface Withheld {
  match: Match;
  /** With `besideBroken`, a broken procedure fits better. A `shortcut` skips a definition's steps. */
  reason: 'broken' | 'besideBroken' | 'shortcut';
}

export interface Ranking {
  /** Every version that can be offered, best first. */
  matches: Match[];
  withheld: Withheld[];
}

/** An S-curve: healthy procedures differ little, so that relevance decides among them. */
function riskOf(expectedSuccess: number, { reliabilityWeight }: Weights): number {
  const failing = (DOUBTFUL * (1 - expectedSuccess)) ** 3;
  const working = ((1 - DOUBTFUL) * expectedSuccess) ** 3;
  return (reliabilityWeight * failing) / (failing + working);
}

function evidenceOf({ version, onTrial }: Outlook, unconfirmed: boolean): Evidence {
  const { metrics, recentVerdicts, authored } = version;
  return {
    recentRuns: recentVerdicts.length,
    recentFailures: recentVerdicts.filter(({ success }) => !success).length,
    failuresInARow: failuresInARow(version),
    authored,
    onTrial,
    unconfirmed,
    ...metrics,
  };
}

function toMatch({ lineage, outlook }: Contender, unconfirmed: boolean, weights: Weights): Match {
  const { version, successRate } = outlook;
  const trust = unconfirmed ? ONE_SUBJECT_TRUST : 1;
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
    evidence: evidenceOf(outlook, unconfirmed),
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

const isDefinition = ({ outlook: { version } }: Contender) =>
  version.authored || version.reasonlet.definitionKey !== undefined;

function contends(
  { score, hasOtherName }: Relevance,
  other: Relevance,
  { margin, fit }: { margin: number; fit: number },
): boolean {
  return !hasOtherName && score.fit >= Math.min(other.score.fit - margin, fit);
}

/** Whether only one subject has run it, while a version that others have run suits the request too. */
function isUnconfirmed(contender: Contender, offered: Contender[]): boolean {
  if (!contender.outlook.version.runByOneSubject || isDefinition(contender)) return false;
  return offered.some(
    ({ lineage, outlook }) =>
      !outlook.version.runByOneSubject &&
      (lineage === contender.lineage ||
        contends(lineage, contender.lineage, CONTENTION.withOneSubject)),
  );
}

function bestFirst(a: Match, b: Match): number {
  return (
    b.score.total - a.score.total ||
    versionNumber(b) - versionNumber(a) ||
    Number(a.reasonlet.createdAt) - Number(b.reasonlet.createdAt) ||
    a.reasonlet.id.localeCompare(b.reasonlet.id)
  );
}

/** Scores every version, and sets aside those not to offer. docs/ranking.md works an example. */
export function rank(matching: Matching[], weights: Weights): Ranking {
  const contenders = matching.flatMap((lineage) =>
    outlooksOf(lineage.candidate.versions, weights).map((outlook) => ({ lineage, outlook })),
  );
  const working = contenders.filter(({ outlook }) => !outlook.broken);
  const broken = contenders
    .map(({ lineage }) => lineage)
    .filter((lineage) => !lineage.hasOtherName && !working.some((it) => it.lineage === lineage));
  const usable = working.filter(
    ({ lineage, outlook }) =>
      outlook.version.authored ||
      broken.every((other) => contends(lineage, other, CONTENTION.withBroken)),
  );
  const definitions = usable.filter(isDefinition).map(({ outlook }) => outlook.version.reasonlet);

  function reasonToWithhold(contender: Contender): Withheld['reason'] | undefined {
    const { broken, version } = contender.outlook;
    if (broken) return 'broken';
    if (!usable.includes(contender)) return 'besideBroken';
    if (isDefinition(contender)) return undefined;
    const skipsSteps = definitions.some((defined) => isShortcut(version.reasonlet, defined));
    return skipsSteps ? 'shortcut' : undefined;
  }

  const ranking: Ranking = { matches: [], withheld: [] };
  for (const contender of contenders) {
    const match = toMatch(contender, isUnconfirmed(contender, usable), weights);
    const reason = reasonToWithhold(contender);
    if (reason) ranking.withheld.push({ match, reason });
    else ranking.matches.push(match);
  }
  ranking.matches.sort(bestFirst);
  return ranking;
}

export function onePerLineage(matches: Match[]): Match[] {
  const firsts = new Map<string, Match>();
  for (const match of matches) {
    if (!firsts.has(match.reasonlet.lineageId)) firsts.set(match.reasonlet.lineageId, match);
  }
  return [...firsts.values()];
}
