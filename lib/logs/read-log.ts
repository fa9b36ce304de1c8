import type { Evaluation } from '../model/execution.js';
import { MnemosyneException } from '../model/result.js';
import { toolsCalledIn } from '../transcript/formats/tool-definitions.js';
import type { DeclaredTools, ToolSchemas } from '../transcript/transcript.js';
import { readConversation } from './conversation-record.js';
import type { LogTally, Skip } from './log-tally.js';
import type { FoundConversation, LoggedConversation } from './logged-conversation.js';
import { badRecord, openRecords } from './read-records.js';
import { readTraces } from './traces/read-traces.js';

export type { LoggedConversation };

/** Enough to fill the embedder's batches, and to keep the database busy. */
const CONVERSATIONS_PER_BATCH = 64;
/** A batch is in memory whole, so long conversations end it early. */
const CHARACTERS_PER_BATCH = 4_000_000;

/** The evaluator's verdict, or why there is none. With no calls, rules learn from it without one. */
export type Judged = Evaluation | Skip | 'noCalls';
/** By a conversation's digest. */
export type Verdicts = ReadonlyMap<string, Judged>;

export interface LogOptions {
  /** Replaces the `tools` of every conversation. */
  tools?: DeclaredTools;
  schemas?: ToolSchemas;
  subjectPerLine?: boolean;
  /** For the conversations that have no `success`. */
  verdicts?: Verdicts | 'assume-success';
  /** Counts what is left out, and names what is refused. */
  tally?: LogTally;
}

/** Reads each conversation of a file, whatever its form. One that is refused does not end it. */
export async function* readConversations(source: AsyncIterable<Buffer>, options: LogOptions) {
  const complete = (found: FoundConversation) => {
    const tools = options.tools ?? found.tools;
    const ownSubject = options.subjectPerLine ? `line:${found.digest.slice(0, 16)}` : undefined;
    return {
      ...found,
      subjectId: found.subjectId ?? ownSubject,
      tools: tools ?? toolsCalledIn(found.turns),
      schemas: options.schemas ?? found.schemas,
      declaresTools: tools !== undefined,
    };
  };
  const { areSpans, records } = await openRecords(source);
  const skipTools = options.tools !== undefined;
  function* unlessRefused(read: () => FoundConversation) {
    try {
      yield complete(read());
    } catch (error) {
      if (!(error instanceof MnemosyneException)) throw error;
      options.tally?.refuse(error);
    }
  }
  if (areSpans) {
    for await (const read of readTraces(records)) yield* unlessRefused(read);
  } else {
    for await (const it of records) yield* unlessRefused(() => readConversation(it, { skipTools }));
  }
}

function verdictOn(
  { flaw, success, place, digest }: FoundConversation,
  { verdicts }: LogOptions,
): Pick<LoggedConversation, 'success' | 'evaluation'> | Skip | Error {
  if (flaw) return flaw === 'incomplete_history' ? 'incomplete' : 'unfinished';
  if (success !== undefined) return { success };
  if (verdicts === 'assume-success') return { success: true };
  if (!verdicts) {
    const remedy = 'add --judge to ask the evaluator, or --assume-success';
    return badRecord(place, `has no verdict in "success": ${remedy}`);
  }
  const evaluation = verdicts.get(digest) ?? 'noVerdict';
  if (evaluation === 'noCalls') return { success: true };
  return typeof evaluation === 'string' ? evaluation : { success: evaluation.success, evaluation };
}

/** Reads a log's conversations in batches. Those before a fault in the file come before its error. */
export async function* readLog(source: AsyncIterable<Buffer>, options: LogOptions) {
  const batch: LoggedConversation[] = [];
  let characters = 0;
  try {
    for await (const conversation of readConversations(source, options)) {
      const verdict = verdictOn(conversation, options);
      if (typeof verdict === 'string') {
        options.tally?.skip(verdict);
        continue;
      }
      if (verdict instanceof Error) {
        options.tally?.refuse(verdict);
        continue;
      }
      options.tally?.noteCalls(conversation);
      batch.push({ ...conversation, ...verdict });
      characters += conversation.characters;
      if (batch.length === CONVERSATIONS_PER_BATCH || characters >= CHARACTERS_PER_BATCH) {
        yield batch.splice(0);
        characters = 0;
      }
    }
  } catch (error) {
    if (batch.length > 0) yield batch;
    throw error;
  }
  if (batch.length > 0) yield batch;
}
