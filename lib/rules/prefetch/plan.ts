import { canonicalJson } from '../../model/json.js';
import type { JsonObject } from '../../model/json.js';
import type { PrefetchSpec, RuleEvidence } from '../../model/rule.js';
import { valuesIn } from '../../privacy/values.js';
import type { ToolCall } from '../../transcript/transcript.js';
import { argumentsOf, candidatesOf, isUnambiguous } from './candidates.js';
import type { Candidate } from './candidates.js';
import { LIKELY } from './evidence.js';
import { featuresOf } from './features.js';
import { modelSchema, predictorOf } from './model.js';
import { openingsOf, readyAt } from './prerequisites.js';
import { Timeline, toName } from './timeline.js';
import type { Name } from './timeline.js';
import { isConstant, memberOf } from './tool-schemas.js';
import { hasNoValues, Tracer } from './tracer.js';
import type { TracedConversation } from './tracer.js';

const MOST_LOOK_UPS = { atOnce: 8, inTurn: 16 };
/** A turn makes no more look-ups once their results hold this much text. */
const MOST_CHARACTERS = 20_000;
/** Stands for a value's key and punctuation, since a large result is not serialized to be measured. */
const CHARACTERS_OF_A_KEY = 10;

/** A call to make before the next model call. */
export interface LookUp {
  tool: string;
  input: JsonObject;
  prefetched: true;
}

type PrefetchRule = PrefetchSpec & { evidence?: RuleEvidence };

/** Chooses the look-ups of one turn. */
export class LookUpPlanner {
  private readonly tracer: Tracer;
  private readonly names: Name[] = [];
  private readonly rules;
  private readonly openings: string[][];
  private readonly given = new Set<string>();
  private lookUps = 0;
  private characters = 0;

  /** `history` holds the turns before the user's latest `message`. */
  constructor(
    rules: PrefetchRule[],
    private readonly history: TracedConversation,
    message: string,
  ) {
    this.tracer = new Tracer(history, message);
    this.openings = openingsOf(rules);
    // A call that the history shows without its arguments may be the very look-up.
    const unknown = history.turns.flatMap(({ steps = [] }) => steps.flat().filter(hasNoValues));
    this.rules = rules
      .filter((rule) => this.suitsTool(rule) && !unknown.some(({ tool }) => tool === rule.tool))
      .map((rule) => {
        const model = modelSchema.safeParse(rule.evidence?.model).data;
        return { rule, find: candidatesOf(rule), predict: model && predictorOf(model) };
      });
  }

  /** Takes the turn's next response, or round of look-ups, with `failed` set. */
  addResponse(calls: ToolCall[]): void {
    this.tracer.addResponse(calls);
    for (const { prefetched, output } of calls) {
      if (!prefetched) continue;
      this.lookUps++;
      for (const value of valuesIn(output)) this.characters += value.length + CHARACTERS_OF_A_KEY;
    }
  }

  /** The look-ups to make now, likeliest first. None is given twice, even if it was not made. */
  next(isAllowed: (lookUp: LookUp) => boolean): LookUp[] {
    const left = MOST_LOOK_UPS.inTurn - Math.max(this.lookUps, this.given.size);
    if (left <= 0 || this.characters >= MOST_CHARACTERS) return [];
    const chosen: LookUp[] = [];
    for (const lookUp of this.likelyLookUps()) {
      const key = canonicalJson(lookUp);
      if (this.given.has(key) || !isAllowed(lookUp)) continue;
      this.given.add(key);
      if (chosen.push(lookUp) === Math.min(left, MOST_LOOK_UPS.atOnce)) break;
    }
    return chosen;
  }

  private likelyLookUps(): LookUp[] {
    const { trace } = this.tracer;
    const now = trace.responses;
    for (const name of trace.names.slice(this.names.length)) this.names.push(toName(name));
    const timeline = new Timeline(trace, this.names);
    const opened = this.openings.filter((tools) => readyAt(trace, [tools]) <= now).flat();
    const isSecondSignIn = (rule: PrefetchRule) =>
      opened.includes(rule.tool) && argumentsOf(rule).some(([, { from }]) => from === 'user');
    return this.rules
      .filter(({ rule }) => readyAt(trace, rule.after) <= now && !isSecondSignIn(rule))
      .flatMap(({ rule, find, predict }) =>
        find(timeline)
          .filter(({ made }) => !made)
          .map((candidate) => {
            const probability =
              predict?.(featuresOf(timeline, rule.tool, candidate, now)) ??
              Number(isUnambiguous(candidate));
            return { rule, candidate, probability };
          }),
      )
      .filter(({ probability }) => probability >= LIKELY)
      .sort((a, b) => b.probability - a.probability)
      .flatMap(({ rule, candidate }) => this.toLookUp(rule, candidate) ?? []);
  }

  /** The tool may have changed since the rule was learned, or be another agent's of the same name. */
  private suitsTool({ tool, arguments: sources }: PrefetchRule): boolean {
    const declared = memberOf(this.history.tools, tool) as string[] | undefined;
    const schema = memberOf(this.history.schemas, tool);
    const required = memberOf(schema, 'required');
    return (
      declared !== undefined &&
      (!Array.isArray(required) ||
        required.every((name: string) => Object.hasOwn(sources, name))) &&
      Object.entries(sources).every(
        ([name, source]) =>
          (declared.length === 0 || declared.includes(name)) &&
          (source.from !== 'constant' || isConstant(source.value, name, schema)),
      )
    );
  }

  private toLookUp(rule: PrefetchRule, { occurrences }: Candidate): LookUp | undefined {
    const input = argumentsOf(rule).map(([name, source], at) => {
      if (source.from === 'constant') return [name, structuredClone(source.value)] as const;
      const text = this.tracer.values[occurrences[at]!.value]!;
      if (source.type !== 'number') return [name, text] as const;
      // "007" and a number too long to be exact would be another record's id.
      return [name, String(Number(text)) === text ? Number(text) : undefined] as const;
    });
    if (input.some(([, value]) => value === undefined)) return undefined;
    return { tool: rule.tool, input: Object.fromEntries(input), prefetched: true };
  }
}
