import type { AdviceText } from '../../advice/prompt.js';
import type { AdviceSeal } from './advice-seal.js';

// Memory adds no message to a request, since providers differ in which orders of roles they take.
// What people wrote is appended to the user's message, and what was learned to the latest message,
// which within a loop is a tool's result. A response then pins the text that it saw: it carries it,
// sealed, in its metadata, and every later request, on any replica, puts it back. So requests only
// grow, which prompt caches need, and signed reasoning too: it is refused if its prefix has changed.

/** How to read and write one framework's messages. No method may change the message that it gets. */
export interface MessageFormat<Message> {
  /** `user`, `assistant`, `tool`, or anything else. */
  roleOf(message: Message): string;
  /** A response's entry under `METADATA_KEY`, if it has one. */
  pinOf(response: Message): unknown;
  userMessage(text: string): Message;
  /** A user's message or a tool's result with text at its end, or `undefined` if it can hold none. */
  withText(message: Message, text: string): Message | undefined;
  /** Gives the same object if it has no signed reasoning, and `undefined` if it has nothing else. */
  withoutSignedReasoning(response: Message): Message | undefined;
}

/** What one model call is to be told. */
export interface Briefing extends AdviceText {
  seal: AdviceSeal;
}

/** The sealed texts that were new in a response's request. */
export type Pin = {
  instructions?: string;
  written?: string;
  learned?: string;
  /** Release 0.2.0 sent its text as a user message of its own, just before the response. */
  advice?: string;
  /** The request had none of the earlier pins and signed reasoning, so no later one may have them. */
  restarts?: true;
};

export interface Placement<Message> {
  messages: Message[];
  /** What the response has to carry under `METADATA_KEY`. */
  pin: Pin | undefined;
}

const PARTS = ['instructions', 'written', 'learned'] as const;
type Part = (typeof PARTS)[number];

/** Gives the messages of one model call: the conversation, with memory's earlier and new text. */
export function placeAdvice<Message>(
  conversation: Message[],
  { seal, ...texts }: Briefing,
  format: MessageFormat<Message>,
): Placement<Message> {
  const pins = conversation.map((message) =>
    openPin(format.roleOf(message) === 'assistant' ? format.pinOf(message) : undefined, seal),
  );
  // A pin that does not open voids the signed reasoning after it. The conversation goes on without.
  const lastRestart = pins.findLastIndex(({ restarts }) => restarts);
  const mustRestart = pins.some(({ isBroken }, index) => isBroken && index >= lastRestart);
  const keptFrom = mustRestart ? pins.length : lastRestart;

  const request = new ModelRequest(format);
  for (const [index, message] of conversation.entries()) {
    if (index >= keptFrom) request.restore(pins[index]!);
    const isVoid = index < keptFrom && format.roleOf(message) === 'assistant';
    const kept = isVoid ? format.withoutSignedReasoning(message) : message;
    if (kept) request.push(kept);
  }

  const pin: Pin = mustRestart ? { restarts: true } : {};
  for (const part of PARTS) {
    const text = texts[part];
    if (text && request.addIfNew(part, text)) pin[part] = seal.seal(text);
  }
  return { messages: request.messages, pin: Object.keys(pin).length > 0 ? pin : undefined };
}

/** Appends to a text, or to the last text among content parts. Some providers take only one. */
export function appendText<Content extends string | readonly { type: string }[]>(
  content: Content,
  addition: string,
): Content | undefined {
  if (typeof content === 'string') return `${content}\n\n${addition}` as Content;
  const parts = content as readonly { type: string; text?: string }[];
  const index = parts.findLastIndex(({ type }) => type === 'text');
  if (index === -1) return undefined;
  const text = appendText(parts[index]!.text ?? '', addition);
  return parts.with(index, { ...parts[index]!, text }) as unknown as Content;
}

function openPin(stored: unknown, seal: AdviceSeal): Pin & { isBroken: boolean } {
  const sealed = Object(stored) as Pin;
  const opened = { restarts: sealed.restarts, isBroken: false } as ReturnType<typeof openPin>;
  for (const key of [...PARTS, 'advice'] as const) {
    if (sealed[key] === undefined) continue;
    opened[key] = seal.open(sealed[key]);
    opened.isBroken ||= opened[key] === undefined;
  }
  return opened;
}

/** A request as it is put together, message by message. */
class ModelRequest<Message> {
  readonly messages: Message[] = [];

  /** The index of the message that each part would now be appended to. */
  private readonly places = { instructions: -1, written: -1, learned: -1 };
  /** What the model was last told: by people in the conversation, and by memory in this turn. */
  private readonly told: Partial<AdviceText> = {};
  /** They are long, so a conversation that returns to a procedure does not get them again. */
  private readonly instructions = new Set<string>();

  constructor(private readonly format: MessageFormat<Message>) {}

  push(message: Message): void {
    const index = this.messages.push(message) - 1;
    const role = this.format.roleOf(message);
    if (role === 'user' || role === 'tool') this.places.learned = index;
    if (role !== 'user') return;
    this.places.instructions = this.places.written = index;
    this.told.learned = undefined;
  }

  /** Puts back what the response that comes next has seen. */
  restore(pin: Pin): void {
    if (pin.advice) this.messages.push(this.format.userMessage(pin.advice));
    for (const part of PARTS) if (pin[part]) this.append(part, pin[part]);
  }

  addIfNew(part: Part, text: string): boolean {
    if (text === this.told[part] || this.instructions.has(text)) return false;
    const later = this.messages.slice(this.places[part] + 1);
    return !later.some((message) => this.hasSignedReasoning(message)) && this.append(part, text);
  }

  private append(part: Part, text: string): boolean {
    const message = this.messages[this.places[part]];
    const extended = message && this.format.withText(message, text);
    if (!extended) return false;
    this.messages[this.places[part]] = extended;
    this.told[part] = text;
    if (part === 'instructions') this.instructions.add(text);
    return true;
  }

  private hasSignedReasoning(message: Message): boolean {
    const { format } = this;
    return (
      format.roleOf(message) === 'assistant' && format.withoutSignedReasoning(message) !== message
    );
  }
}
