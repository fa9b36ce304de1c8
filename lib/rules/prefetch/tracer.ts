import { MOST_ARGUMENTS } from '../../model/argument-source.js';
import type { ArgumentSource } from '../../model/argument-source.js';
import { digestOf, isJsonObject } from '../../model/json.js';
import type { DeclaredTools, ToolCall, ToolSchemas, Turn } from '../../transcript/transcript.js';
import { bucketOf } from './hashing.js';
import { columnsOf, dataOf } from './result-columns.js';
import { LONGEST_VALUE, tokensOf } from './tokens.js';
import type { Token } from './tokens.js';
import { isConstant, memberOf } from './tool-schemas.js';
import { sourceName } from './trace.js';
import type { Trace, TracedCall, TracedMessage } from './trace.js';

/** How much of a message is read. */
const MOST_CHARACTERS = { user: 4_000, system: 20_000 };
const MOST_WORDS = 120;
const MOST_TOKENS = 40;
const MOST_TOKENS_OF_A_SHAPE = 8;
const STEM_LETTERS = 6;

export interface TracedConversation {
  /** Oldest first, with `failed` and `negative` set on the calls. */
  turns: Turn[];
  system?: string;
  tools: DeclaredTools;
  /** Without them, no text or number is a constant. */
  schemas?: ToolSchemas;
}

interface Message {
  at: number;
  tokens: Token[];
  stems: string[];
}

/** Whether a call is known only by its tool, as one that a task's history no longer shows. */
export function hasNoValues({ input, output }: ToolCall): boolean {
  return input === undefined && output === undefined;
}

/** Makes a conversation's trace, and remembers the values that its numbers stand for. */
export class Tracer {
  readonly trace: Trace = {
    names: [],
    responses: 0,
    messages: [],
    calls: [],
    constants: [],
    mentions: [],
  };
  readonly values: string[] = [''];

  private readonly valueNumbers = new Map<string, number>();
  private readonly nameIndexes = new Map<string, number>();
  /** The moment at which the user first said each word. */
  private readonly said = new Map<string, number>();

  private cells = 0;

  /** `message` opens a further turn, whose responses are added as they come. */
  constructor(
    private readonly conversation: TracedConversation,
    message?: string,
    private readonly mostCells = Infinity,
  ) {
    // A turn ends with an answer, also where its steps leave that out.
    const turns = conversation.turns.map(({ question, steps = [] }) => ({
      question,
      steps: steps.at(-1)?.length === 0 ? steps : [...steps, []],
    }));
    if (message !== undefined) turns.push({ question: message, steps: [] });

    // All words come first, since a value may be mentioned before or after a result has it.
    let at = 0;
    const messages = turns.map(({ question, steps }) => {
      const tokens = tokensOf(question.slice(0, MOST_CHARACTERS.user));
      const stems = tokens.map(({ text }) => stemOf(text));
      for (const stem of stems) if (!this.said.has(stem)) this.said.set(stem, at);
      return { tokens, stems, at: (at += steps.length) - steps.length };
    });
    const system = tokensOf(conversation.system?.slice(0, MOST_CHARACTERS.system) ?? '');
    if (system.length > 0) {
      this.addMessage('system', {
        at: 0,
        tokens: system,
        stems: system.map(({ text }) => stemOf(text)),
      });
    }
    for (const said of messages) this.addMessage('user', said);
    for (const calls of turns.flatMap(({ steps }) => steps)) this.addResponse(calls);
  }

  addResponse(calls: ToolCall[]): void {
    const at = this.trace.responses++;
    for (const call of calls) {
      if (!call.held && Object.hasOwn(this.conversation.tools, call.tool)) this.addCall(call, at);
    }
  }

  private addMessage(from: 'user' | 'system', { at, tokens: all, stems }: Message): void {
    // What has a digit or an "@" may be an id or a secret, and says nothing of the request.
    const buckets = stems.map((stem) => (/[\d@]/.test(stem) ? 0 : bucketOf(stem)));
    const counts = new Map<string, number>();
    const tokens: TracedMessage['tokens'] = [];
    for (const [position, { text, shape }] of all.entries()) {
      if (!shape || (from === 'system' && /^A?a$/.test(shape))) continue;
      counts.set(shape, (counts.get(shape) ?? 0) + 1);
      if (counts.get(shape)! > MOST_TOKENS_OF_A_SHAPE || tokens.length >= MOST_TOKENS) continue;
      const source = this.nameIndex(sourceName({ from, shape }));
      const before = [buckets[position - 1] ?? 0, buckets[position - 2] ?? 0] as const;
      tokens.push([source, this.valueNumber(text), position, ...before]);
    }
    const words = from === 'user' ? [...new Set(buckets)].slice(0, MOST_WORDS) : [];
    this.trace.messages.push({ at, words: words.sort((a, b) => a - b), tokens });
  }

  private addCall(
    { tool, input, output, failed, negative, prefetched }: ToolCall,
    at: number,
  ): void {
    const call: TracedCall = {
      at,
      tool,
      input: [],
      columns: [],
      ...(prefetched && { prefetched }),
    };
    const addColumn = (source: ArgumentSource, values: (string | undefined)[]) =>
      call.columns.push([
        this.nameIndex(sourceName(source)),
        ...Array.from(values, (value) => (value === undefined ? 0 : this.valueNumber(value))),
      ]);

    const given = Object.entries(isJsonObject(input) ? input : {});
    for (const [argument, value] of given.slice(0, MOST_ARGUMENTS + 1)) {
      if (value === undefined) continue;
      const isScalar = typeof value === 'string' || typeof value === 'number';
      const text = isScalar ? String(value) : `\n${digestOf(value)}`;
      const number = this.valueNumber(text);
      call.input.push([this.nameIndex(argument), number, typeof value === 'number' ? 1 : 0]);
      if (isConstant(value, argument, memberOf(this.conversation.schemas, tool))) {
        this.addConstant(value, number);
      } else if (isScalar && !failed && text.length <= LONGEST_VALUE) {
        addColumn({ from: 'call', tool, argument }, [text]);
      }
    }

    const data = failed ? undefined : dataOf(output);
    if (failed) call.outcome = 'failed';
    else if (negative) call.outcome = 'negative';
    else if (Array.isArray(data) && data.length === 0) call.outcome = 'empty';
    else {
      for (const [path, values] of this.cells < this.mostCells ? columnsOf(data) : []) {
        this.cells += values.length;
        addColumn({ from: 'result', tool, path }, values);
      }
    }
    this.trace.calls.push(call);
  }

  private addConstant(value: unknown, number: number): void {
    const source = this.nameIndex(sourceName({ from: 'constant', value: value as string }));
    const { constants } = this.trace;
    if (!constants.some(([known]) => known === source)) constants.push([source, number]);
  }

  private nameIndex(name: string): number {
    if (!this.nameIndexes.has(name)) this.nameIndexes.set(name, this.trace.names.push(name) - 1);
    return this.nameIndexes.get(name)!;
  }

  private valueNumber(value: string): number {
    const known = this.valueNumbers.get(value);
    if (known !== undefined) return known;
    const number = this.values.push(value) - 1;
    this.valueNumbers.set(value, number);
    const mentionedAt = value.length <= LONGEST_VALUE ? this.firstMention(value) : undefined;
    if (mentionedAt !== undefined) this.trace.mentions.push([number, mentionedAt]);
    return number;
  }

  /** When the user had said half of the value's words, as "speaker" for "Bluetooth Speaker". */
  private firstMention(value: string): number | undefined {
    if (value.length < 3) return undefined;
    const words = value.split(' ');
    const moments = words.flatMap((word) => this.said.get(stemOf(word)) ?? []);
    return moments.sort((a, b) => a - b)[Math.ceil(words.length / 2) - 1];
  }
}

/** The start of a word stands for its forms. Anything else counts whole. */
function stemOf(text: string): string {
  const lower = text.toLowerCase();
  return /^\p{L}+$/u.test(lower) ? lower.replace(/(?<=...)s$/, '').slice(0, STEM_LETTERS) : lower;
}
