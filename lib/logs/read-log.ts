import * as z from 'zod';
import { declaredTools, pastDate } from '../agent/agent.schemas.js';
import { check, identifier } from '../model/fields.js';
import { digestOf } from '../model/json.js';
import { badLine, onLine, readJsonLines } from '../postgres/transfer/read-lines.js';
import type { Line } from '../postgres/transfer/read-lines.js';
import { chatLog, toolsCalledIn } from '../transcript/formats/openai-chat.js';
import type { DeclaredTools, Turn } from '../transcript/transcript.js';

/** Enough to fill the embedder's batches, and to keep the database busy. */
const LINES_PER_BATCH = 64;
/** A batch is in memory whole, so long lines end it early. */
const CHARACTERS_PER_BATCH = 4_000_000;

export interface LogOptions {
  /** Replaces the `tools` of every line. */
  tools?: DeclaredTools;
  subjectPerLine?: boolean;
}

export interface LoggedConversation {
  line: number;
  /** Equal for equal lines, wherever they stand. */
  key: string;
  task?: string;
  subjectId?: string;
  turns: Required<Turn>[];
  success: boolean;
  startedAt?: Date;
  endedAt?: Date;
  tools: DeclaredTools;
  declaresTools: boolean;
}

const optional = <T>(schema: z.ZodType<T>) => schema.nullish().transform((it) => it ?? undefined);
const name = z.preprocess((it) => (Number.isSafeInteger(it) ? String(it) : it), identifier);

/** Also as Python and PostgreSQL print a time. One without an offset is in UTC. */
function toIsoTime(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const time = value
    .replace(' ', 'T')
    .replace(/(T.*[+-]\d\d):?(\d\d)?$/, (_, hours, minutes = '00') => `${hours}:${minutes}`);
  return /T[\d:.]+$/.test(time) ? `${time}Z` : time;
}

const time = z
  .preprocess(
    toIsoTime,
    z.union(
      [z.iso.date(), z.iso.datetime({ offset: true })],
      'must be a time such as 2026-03-01T09:00:00Z',
    ),
  )
  .transform((text) => new Date(text))
  .pipe(pastDate);

const lineSchema = z.object({
  messages: chatLog,
  success: z.boolean('must be true or false'),
  subjectId: optional(name),
  endedAt: optional(time),
  tools: optional(declaredTools),
  idempotencyKey: optional(name),
  task: z.unknown().optional(),
});

const simplified = (field: string) => field.replace(/[_-]/g, '').toLowerCase();
const FIELDS = new Map(Object.keys(lineSchema.shape).map((field) => [simplified(field), field]));

/** Other fields are ignored. But with `subject_id` ignored, no erase would find that person's runs. */
function checkSpelling({ number, record }: Line): void {
  for (const given of Object.keys(record)) {
    const field = FIELDS.get(simplified(given));
    if (field && !(field in record)) throw badLine(number, `${given}: must be spelt ${field}`);
  }
}

function digestOfLine({ number, record }: Line): string {
  try {
    return digestOf(record);
  } catch {
    throw badLine(number, 'is nested too deeply');
  }
}

function toConversation(line: Line, options: LogOptions): LoggedConversation {
  checkSpelling(line);
  const record = options.tools ? { ...line.record, tools: undefined } : line.record;
  const given = onLine(line.number, () => check(lineSchema, record));
  const content = digestOfLine(line);
  const key = given.idempotencyKey === undefined ? content : given.idempotencyKey;
  const tools = options.tools ?? given.tools;
  return {
    line: line.number,
    key,
    task: given.task == null ? undefined : digestOf(given.task),
    subjectId:
      given.subjectId ?? (options.subjectPerLine ? `line:${content.slice(0, 16)}` : undefined),
    turns: given.messages,
    success: given.success,
    // Only an erase goes by it, and takes what has no date for earlier.
    startedAt: time.safeParse(record.startedAt).data,
    endedAt: given.endedAt,
    tools: tools ?? toolsCalledIn(given.messages),
    declaresTools: tools !== undefined,
  };
}

/** Reads JSON Lines of conversations in batches. The lines before a bad one come before its error. */
export async function* readLog(source: AsyncIterable<Buffer>, options: LogOptions) {
  const batch: LoggedConversation[] = [];
  let characters = 0;
  try {
    for await (const line of readJsonLines(source)) {
      batch.push(toConversation(line, options));
      characters += line.characters;
      if (batch.length === LINES_PER_BATCH || characters >= CHARACTERS_PER_BATCH) {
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
