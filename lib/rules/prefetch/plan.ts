import { canonicalJson } from '../../model/json.js';
import type { JsonObject } from '../../model/json.js';
import type { ToolCall } from '../../transcript/transcript.js';
import { candidatesOf } from './candidates.js';
import type { Candidate } from './candidates.js';
import { isConstant, memberOf } from './constants.js';
import { featuresOf, situationAt } from './features.js';
import { predictorOf, T } from './logistic.js';
import { argumentsOf } from './prefetch-rule.js';
import type { PrefetchEvidence, PrefetchRule } from './prefetch-rule.js';
import { readyAt } from './prerequisites.js';
import { Timeline, toName } from './timeline.js';
import type { Name } from './timeline.js';
import { Tracer } from './tracer.js';
import type { Conversation } from './tracer.js';

const MOST_LOOK_UPS = 16;

/** A call that memory wants made before the next model call. */
export interface LookUp {
  tool: string;
  input: JsonObject;
}

export type RuleInForce = PrefetchRule & { evidence?: PrefetchEvidence };

/** Chooses the look-ups of one turn. */
export class LookUpPlanner {
  private readonly tracer: Tracer;
  private readonly names: Name[] = [];
  private readonly rules;
  private readonly given = new Set<string>();

  /** The last of the conversation's turns is this one, with no steps yet. */
  constructor(
    rules: RuleInForce[],
    private readonly conversation: Conversation,
  ) {
    this.tracer = new Tracer(conversation);
    this.rules = rules.map((rule) => ({
      rule,
      find: candidatesOf(rule),
      predict: rule.evidence && predictorOf(rule.evidence.model),
    }));
  }

  addResponse(calls: ToolCall[]): void {
    this.tracer.addResponse(calls);
  }

  /** The look-ups to make now, of these tools, likeliest first. None is given twice. */
  next(tools: readonly string[]): LookUp[] {
    const { trace } = this.tracer;
    this.names.push(...trace.names.slice(this.names.length).map(toName));
    const timeline = new Timeline(trace, this.names);
    const situation = situationAt(timeline, trace.responses);
    const likely = this.rules.flatMap(({ rule, find, predict }) => {
      if (!tools.includes(rule.tool) || readyAt(trace, rule.after) > trace.responses) return [];
      return find(timeline).flatMap((candidate) => {
        if (candidate.made) return [];
        const others = [
          ...situation.steps,
          ...featuresOf(timeline, rule.tool, candidate, situation),
        ];
        const probability = predict?.({ words: situation.words, others }) ?? 1;
        const lookUp = probability >= T.threshold && this.toLookUp(rule, candidate);
        return lookUp ? [{ lookUp, probability }] : [];
      });
    });
    return likely
      .sort((a, b) => b.probability - a.probability)
      .map(({ lookUp }) => lookUp)
      .filter((lookUp) => {
        const key = canonicalJson(lookUp);
        return this.given.size < MOST_LOOK_UPS && !this.given.has(key) && this.given.add(key);
      });
  }

  private toLookUp(rule: PrefetchRule, { occurrences }: Candidate): LookUp | undefined {
    const schema = memberOf(this.conversation.schemas, rule.tool);
    const input = argumentsOf(rule).map(([name, source], at) => {
      if (source.from === 'constant') {
        return [name, isConstant(source.value, name, schema) ? source.value : undefined] as const;
      }
      const text = this.tracer.values[occurrences[at]!.value]!;
      if (source.type !== 'number') return [name, text] as const;
      return [name, String(Number(text)) === text ? Number(text) : undefined] as const;
    });
    if (input.some(([, value]) => value === undefined)) return undefined;
    return { tool: rule.tool, input: Object.fromEntries(input) as JsonObject };
  }
}
