import { isDeepStrictEqual } from 'node:util';
import { digestOf } from '../../model/json.js';
import { toConversation, withoutAdvice } from '../../transcript/formats/conversation.js';
import type { RecordedConversation } from '../../transcript/formats/conversation.js';
import type { Entry, LoggedCall } from '../../transcript/formats/entry.js';
import type { ModelCall, Span } from './span.js';

/** Equal for an entry and its copy in a later span, which may lack ids, or have memory's text. */
function signatureOf(entry: Entry): string {
  if (entry.kind === 'response') {
    const calls = entry.calls.map(({ tool, input }) => [tool, input ?? {}]);
    return digestOf(['response', calls.length > 0 ? calls : entry.text.trim()]);
  }
  if (entry.kind === 'result') return digestOf(['result', entry.result.id]);
  return digestOf([entry.kind, 'text' in entry && withoutAdvice(entry.text)]);
}

/** The messages of a conversation, each once, from model calls that repeat all, some or none of them. */
class History {
  readonly entries: Entry[] = [];
  private readonly signatures: string[] = [];

  add(entries: Entry[]): void {
    for (const entry of entries) {
      this.entries.push(entry);
      this.signatures.push(signatureOf(entry));
    }
  }

  /** Adds what a request has after the latest response that is known. */
  addRequest(input: Entry[]): void {
    const signatures = input.map(signatureOf);
    const known = new Set(this.signatures);
    const shared = responsesFrom(input, 0).findLast((index) => known.has(signatures[index]!));
    let from = shared === undefined ? 0 : shared + 1;
    let own = shared === undefined ? 0 : this.signatures.lastIndexOf(signatures[shared]!) + 1;
    // Some instrumentations record a response's calls in its own span only, so its copy differs.
    const ownResponses = responsesFrom(this.entries, own);
    const lastCopy = responsesFrom(input, from).slice(0, ownResponses.length).at(-1);
    if (lastCopy !== undefined) [from, own] = [lastCopy + 1, ownResponses.at(-1)! + 1];
    // A retry, or a hand-over to another agent, sends the same messages again.
    while (from < input.length && signatures[from] === this.signatures[own++]) from++;
    this.add(input.slice(from));
  }
}

function responsesFrom(entries: Entry[], start: number): number[] {
  return entries.flatMap(({ kind }, index) => (kind === 'response' && index >= start ? index : []));
}

const callsIn = (entries: Entry[]) =>
  entries.flatMap((entry) => (entry.kind === 'response' ? entry.calls : []));

/** Such as the call that writes a title, or a guardrail's. */
const isAside = ({ input, output, tools = {} }: ModelCall) =>
  Object.keys(tools).length === 0 &&
  [...input, ...output].every(({ kind }) => kind !== 'result') &&
  callsIn([...input, ...output]).length === 0;

/** The spans of the agent itself, in order. */
export function inOrder(spans: Span[]): Span[] {
  const declaresTools = spans.some(({ model }) => Object.keys(model?.tools ?? {}).length > 0);
  return spans
    .filter(({ model }) => !(model && declaresTools && isAside(model)))
    .sort((a, b) => a.start - b.start || a.end - b.end);
}

/** Joins the spans of a conversation, which `inOrder` has given. */
export function joinSpans(spans: Span[]): RecordedConversation {
  const history = new History();
  const system: Entry[] = [];
  const runs = new Map<LoggedCall, Span>();
  const unmatched: Span[] = [];

  /** A tool's span tells how its call went. One that no message has is a call all the same. */
  function matchToolSpans() {
    const calls = unmatched.length > 0 ? callsIn(history.entries) : [];
    for (const span of unmatched.splice(0)) {
      const { id, tool, input, output } = span.toolRun!;
      const open = calls.filter((call) => !runs.has(call));
      const alike = open.filter((call) => call.tool === tool && !(id && call.id));
      const call =
        open.findLast((it) => id && it.id === id) ??
        alike.findLast((it) => isDeepStrictEqual(it.input, input)) ??
        alike.at(-1);
      const own = call ?? { id, tool, input, result: { output } };
      if (!call) history.add([{ kind: 'response', text: '', calls: [own] }]);
      runs.set(own, span);
    }
  }

  let previous: ModelCall | undefined;
  for (const span of spans) {
    const { model } = span;
    if (!model) unmatched.push(span);
    // Two instrumentations may each record the same call.
    if (!model || span.failed || isDeepStrictEqual(model, previous)) continue;
    previous = model;
    system.push(...model.input.filter(({ kind }) => kind === 'system'));
    history.addRequest(model.input.filter(({ kind }) => kind !== 'system'));
    matchToolSpans();
    history.add(model.output);
  }
  matchToolSpans();

  const conversation = toConversation([...system, ...history.entries]);
  const made = conversation.turns.flatMap(({ steps }) => steps.flat());
  for (const [index, logged] of callsIn(history.entries).entries()) {
    const [span, call] = [runs.get(logged), made[index]!];
    if (!span) continue;
    call.failed = span.failed || (call.output !== undefined && call.failed);
    call.output ??= span.toolRun!.output;
  }
  if (spans.findLast(({ model }) => model)!.failed) return { ...conversation, flaw: 'error' };
  // Some agents pass results as the user's words. Each call would then count as failed.
  const lacksResults =
    runs.size === 0 &&
    made.some(({ failed }) => failed) &&
    made.every((it) => it.output === undefined);
  return lacksResults ? { ...conversation, flaw: 'incomplete_history' } : conversation;
}
