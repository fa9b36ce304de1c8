import { TranscriptBuilder } from '../transcript.builder.js';
import type { CallResult } from '../transcript.builder.js';
import type { Turn } from '../transcript.js';
import type { Entry, LoggedResponse } from './entry.js';
import { fieldsOf } from './shapes.js';

/** How memory's text begins. A log of what a model was sent has it after a message's own text. */
const ADVICE =
  /(?:^|\n\n)<(?:instructions|guidance|memory)>\n(?:This is|These are) (?:the operator's|a record of)/;

export interface RecordedConversation {
  turns: Required<Turn>[];
  /** The text of its system and developer messages. */
  system: string;
  /** Why it shows no whole run, if it does not. */
  flaw?: 'incomplete_history' | 'paused' | 'error';
  /** The calls of responses that are marked as no example. They count as not run. */
  unweightedCalls: number;
}

/** Gives the transcript that a live adapter would have given. */
export function toConversation(entries: Entry[]): RecordedConversation {
  const transcript = new TranscriptBuilder();
  const system = new Set<string>();
  let unweightedCalls = 0;
  let isPaused = false;
  for (const entry of withWholeResponses(entries)) {
    if (entry.kind === 'system') {
      system.add(withoutAdvice(entry.text));
    } else if (entry.kind === 'user') {
      const text = withoutAdvice(entry.text);
      if (text || !entry.text) transcript.addUserMessage(text);
    } else if (entry.kind === 'response') {
      addResponse(transcript, entry);
      if (entry.isNoExample) unweightedCalls += entry.calls.length;
    } else if (entry.kind === 'result') {
      transcript.addResult(asTheToolGaveIt(entry.result));
    } else if (entry.kind === 'gap') {
      transcript.addGap();
    }
    // The results of the calls beside it do not end a call's wait for approval.
    const stillWaits: boolean = isPaused && entry.kind === 'result' && transcript.isWaiting;
    isPaused = entry.kind === 'pause' || stillWaits;
  }
  transcript.acceptUnanswered();
  const hasGap = transcript.ending.completeTurns !== undefined;
  return {
    turns: transcript.turns,
    system: [...system].filter(Boolean).join('\n'),
    flaw: hasGap ? 'incomplete_history' : isPaused ? 'paused' : undefined,
    unweightedCalls,
  };
}

export function withWholeResponses(entries: Entry[]): Entry[] {
  const joined: Entry[] = [];
  for (const entry of entries) {
    const last = joined.at(-1);
    if (entry.kind === 'response' && entry.continues && last?.kind === 'response') {
      last.text = [last.text, entry.text].filter(Boolean).join('\n');
      last.calls.push(...entry.calls);
    } else {
      joined.push(entry.kind === 'response' ? { ...entry, calls: [...entry.calls] } : entry);
    }
  }
  return joined;
}

function addResponse(transcript: TranscriptBuilder, response: LoggedResponse): void {
  // A result that came with its call needs an id to find it again among others of the same tool.
  const calls = response.calls.map((call, index) =>
    call.result ? { ...call, id: call.id ?? `#${index}` } : call,
  );
  transcript.addResponse({ text: response.text, calls: calls.map(({ result: _, ...it }) => it) });
  if (response.isNoExample) for (const call of transcript.steps.at(-1)!) call.refused = true;
  for (const { result, ...call } of calls) {
    if (result) transcript.addResult({ ...call, ...asTheToolGaveIt(result) });
  }
}

/** Formats wrap a tool's text in parts, which would hide the JSON in it. */
function asTheToolGaveIt(result: CallResult): CallResult {
  const texts = [result.output].flat().map((part) => {
    const { type, text } = fieldsOf(part);
    return ['text', 'input_text'].includes(type as string) ? text : undefined;
  });
  const isText = texts.length > 0 && texts.every((text) => typeof text === 'string');
  const output = isText ? texts.join('\n') : result.output;
  return typeof output === 'string' ? { ...result, output: withoutAdvice(output) } : result;
}

export function withoutAdvice(text: string): string {
  return text.slice(0, ADVICE.exec(text)?.index);
}
