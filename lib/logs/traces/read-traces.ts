import { digestOf } from '../../model/json.js';
import { MnemosyneException } from '../../model/result.js';
import { signOfUnreadCalls } from '../../transcript/formats/messages.js';
import type { FoundConversation } from '../logged-conversation.js';
import { badRecord, readAt } from '../read-records.js';
import type { LogRecord } from '../read-records.js';
import { groupByKey } from './group-by-key.js';
import type { Keyed } from './group-by-key.js';
import { inOrder, joinSpans } from './join-spans.js';
import { readSpan } from './span.js';
import type { Span } from './span.js';

/**
 * Takes spans in any order, and gives a function for each conversation, which reads or refuses it. A
 * trace that names no conversation is one by itself.
 */
export async function* readTraces(records: AsyncIterable<LogRecord>) {
  let isEmpty = true;
  for await (const { values, characters } of groupByKey(byConversation(byTrace(records)))) {
    const spans = inOrder(values);
    if (!spans.some(({ model, problem }) => model ?? problem)) continue;
    isEmpty = false;
    yield () => toFound(spans, characters);
  }
  if (isEmpty) {
    const problem =
      'no span has the messages of a model call, by the GenAI or OpenInference conventions';
    throw new MnemosyneException('Validation', problem);
  }
}

async function* byTrace(records: AsyncIterable<LogRecord>): AsyncGenerator<Keyed<Span>> {
  for await (const record of records) {
    const span = readSpan(record);
    yield { key: span.traceId, value: span };
  }
}

/** Often only a trace's root says whose conversation it is. Two users never share one. */
async function* byConversation(spans: AsyncIterable<Keyed<Span>>): AsyncGenerator<Keyed<Span>> {
  for await (const { values: trace } of groupByKey(spans)) {
    const { traceId } = trace[0]!;
    const outermostFirst = trace.toSorted((a, b) => a.start - b.start || b.end - a.end);
    const conversationId = outermostFirst.find((span) => span.conversationId)?.conversationId;
    const userId = outermostFirst.find((span) => span.userId)?.userId;
    const key = JSON.stringify(conversationId ? [conversationId, userId] : traceId);
    const own = agentSpansOf(trace);
    const unreadable = trace.find(({ problem }) => problem) ?? spanWithoutMessages(trace, own);
    for (const span of unreadable ? [unreadable] : own) yield { key, value: { ...span, userId } };
  }
}

function spanWithoutMessages(trace: Span[], own: Span[]): Span | undefined {
  const span = trace.find(({ lacksMessages }) => lacksMessages);
  if (!span || own.some(({ model }) => model)) return undefined;
  const problem = 'its model spans have no messages: let the instrumentation record content';
  return { ...span, problem: `${placeOf(span)}: ${problem}` };
}

/**
 * Leaves out what ran inside a tool, such as another agent, and a span whose children have the same
 * messages call by call. A span that was exported twice counts once.
 */
function agentSpansOf(trace: Span[]): Span[] {
  const byId = new Map(trace.map((span) => [span.id, span]));
  const ancestorsOf = ({ parentId }: Span) => {
    const ancestors = new Set<Span>();
    for (let it = byId.get(parentId!); it && !ancestors.has(it); it = byId.get(it.parentId!)) {
      ancestors.add(it);
    }
    return [...ancestors];
  };
  const own = [...byId.values()].filter(
    (span) => (span.model ?? span.toolRun) && !ancestorsOf(span).some(({ toolRun }) => toolRun),
  );
  const wrappers = new Set(own.filter(({ model }) => model).flatMap(ancestorsOf));
  return own.filter((span) => !wrappers.has(span));
}

const placeOf = ({ traceId }: Span) => `trace ${traceId.replace(/[^\w+/=]/g, '').slice(0, 32)}`;

function toFound(spans: Span[], characters: number): FoundConversation {
  const problem = spans.find((span) => span.problem)?.problem;
  if (problem) throw new MnemosyneException('Validation', problem);
  const calls = spans.flatMap(({ model }) => model ?? []);
  const first = spans.find(({ model }) => model)!;
  const place = placeOf(first);
  const unread = signOfUnreadCalls(calls.flatMap(({ input, output }) => [...input, ...output]));
  if (unread && !spans.some(({ toolRun }) => toolRun)) throw badRecord(place, unread);
  const declared = calls.flatMap(({ tools }) => (tools ? [Object.entries(tools)] : []));
  // What the first call brought as history was said at some earlier time.
  const beginsHere = calls[0]!.input.filter(({ kind }) => kind !== 'system').length === 1;
  const conversation = readAt(place, () => joinSpans(spans));
  return {
    ...{ ...conversation, place, characters },
    digest: digestOf(spans.map(({ traceId, id }) => [traceId, id])),
    key: digestOf([first.traceId, first.id]),
    subjectId: first.userId,
    startedAt: beginsHere ? new Date(first.start) : undefined,
    endedAt: new Date(Math.min(spans.at(-1)!.end, Date.now())),
    tools: declared.length > 0 ? Object.fromEntries(declared.flat()) : undefined,
  };
}
