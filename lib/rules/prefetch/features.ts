import type { Candidate } from './candidates.js';
import { combine, hashText } from './hashing.js';
import type { Occurrence, Timeline } from './timeline.js';
import type { TracedCall } from './trace.js';

/** Features are hashed to this many. Stored models depend on it, and on the order of `Kind`. */
const FEATURES = 2 ** 20;

/** The request is the opening message and this many of the latest. */
const LATEST_MESSAGES = 5;

enum Kind {
  Called,
  JustCalled,
  Turn,
  StepOfTurn,
  Age,
  TurnsAgo,
  OwnCalls,
  Position,
  Among,
  Mention,
  MentionBeside,
  WordBefore,
  SecondWordBefore,
  Distance,
  PassedTo,
  Superseded,
}

const feature = (kind: Kind, detail: number) => combine(kind, detail) % FEATURES;
/** 0, 1, 2, 3 to 4, 5 to 8, and so on. */
const magnitude = (count: number) => (count < 2 ? count : 1 + Math.ceil(Math.log2(count)));
/** Time goes by calls, since one round of look-ups stands for many of the model's responses. */
const callsSince = (calls: TracedCall[], moment: number) =>
  magnitude(calls.filter(({ at }) => at >= moment).length);

export interface Features {
  /** The buckets of the words that the user has said. */
  words: number[];
  others: number[];
}

/** What is known at a moment, whichever look-up is weighed. */
interface Situation extends Features {
  /** The moments at which the user has spoken. */
  turns: number[];
  earlier: TracedCall[];
}

const situations = new WeakMap<Timeline, Situation[]>();

function situationAt(timeline: Timeline, moment: number): Situation {
  const known = situations.get(timeline) ?? situations.set(timeline, []).get(timeline)!;
  if (known[moment]) return known[moment];
  const { trace } = timeline;
  const messages = trace.messages.filter(({ at, words }) => at <= moment && words.length > 0);
  const turns = messages.map(({ at }) => at);
  const request = [...messages.slice(0, 1), ...messages.slice(-LATEST_MESSAGES)];
  const words = known.find((other) => other?.turns.length === turns.length)?.words ?? [
    ...new Set(request.flatMap((message) => message.words)),
  ];

  const earlier = trace.calls.filter(({ at }) => at < moment);
  const others = new Set([
    feature(Kind.Turn, magnitude(turns.length)),
    feature(Kind.StepOfTurn, callsSince(earlier, turns.at(-1) ?? 0)),
  ]);
  for (const { at, tool, outcome = '' } of earlier) {
    const call = combine(hashText(tool), outcome.length);
    others.add(feature(Kind.Called, call));
    if (at === moment - 1) others.add(feature(Kind.JustCalled, call));
  }
  return (known[moment] = { turns, earlier, words, others: [...others] });
}

/** What may tell whether the agent makes a look-up. No feature comes from a value itself. */
export function featuresOf(
  timeline: Timeline,
  tool: string,
  { occurrences, since }: Candidate,
  moment: number,
): Features {
  const { turns, earlier, words, others } = situationAt(timeline, moment);
  const turnsSince = (at: number) => Math.min(2, turns.filter((turn) => turn > at).length);
  const features = [
    ...others,
    feature(Kind.Age, callsSince(earlier, since)),
    feature(Kind.TurnsAgo, turnsSince(since)),
    feature(Kind.OwnCalls, magnitude(earlier.filter((call) => call.tool === tool).length)),
  ];
  const add = (kind: Kind, detail: number) => {
    const added = feature(kind, detail);
    if (!features.includes(added)) features.push(added);
  };
  /** 0 for never, and otherwise 1 more than the turns since. */
  const mention = (value: number | undefined) => {
    const at = timeline.mentions.get(value ?? 0) ?? Infinity;
    return at > moment ? 0 : 1 + Math.min(1, turnsSince(at));
  };

  let previous: Occurrence | undefined;
  for (const occurrence of occurrences) {
    const { source, value, position, among, call, before } = occurrence;
    const addOwn = (kind: Kind, detail: number) =>
      add(kind, combine(occurrences.indexOf(occurrence), detail));
    if (!call && !before) continue;
    addOwn(Kind.Among, magnitude(among));
    for (const other of earlier) {
      if (other.input.some((given) => given[1] === value))
        addOwn(Kind.PassedTo, hashText(other.tool));
    }
    if (before) {
      addOwn(Kind.WordBefore, before[0]);
      addOwn(Kind.SecondWordBefore, before[1]);
      if (previous?.before) {
        const distance = previous.since === occurrence.since ? position - previous.position : 99;
        addOwn(Kind.Distance, Math.sign(distance) * magnitude(Math.abs(distance)));
      }
    } else if (call) {
      addOwn(Kind.Mention, mention(value));
      if (source.list) addOwn(Kind.Position, Math.min(position, 4));
      add(
        Kind.Superseded,
        Number(earlier.some(({ at, tool }) => tool === call.tool && at > call.at)),
      );
      for (const column of call.columns) {
        const name = timeline.names[column[0]];
        if (!name || (name.list && name.list !== source.list)) continue;
        const beside = mention(column[name.list ? position + 1 : 1]);
        if (beside) add(Kind.MentionBeside, combine(name.hash, beside));
      }
    }
    previous = occurrence;
  }
  return { words, others: features };
}
