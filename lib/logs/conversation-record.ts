import * as z from 'zod';
import { pastDate } from '../agent/agent.schemas.js';
import { check, identifier } from '../model/fields.js';
import { digestOf } from '../model/json.js';
import { toConversation } from '../transcript/formats/conversation.js';
import { conversationMessages, systemText } from '../transcript/formats/messages.js';
import { fieldsOf } from '../transcript/formats/shapes.js';
import type { Fields } from '../transcript/formats/shapes.js';
import { declaredTools, schemasIn } from '../transcript/formats/tool-definitions.js';
import type { FoundConversation } from './logged-conversation.js';
import { badRecord, readAt } from './read-records.js';
import type { LogRecord } from './read-records.js';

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

const recordSchema = z.object({
  messages: conversationMessages,
  success: optional(z.boolean('must be true or false')),
  subjectId: optional(name),
  endedAt: optional(time),
  tools: optional(declaredTools),
  functions: optional(declaredTools),
  idempotencyKey: optional(name),
  task: z.unknown().optional(),
});

const simplified = (field: string) => field.replace(/[_-]/g, '').toLowerCase();
const FIELDS = new Map(Object.keys(recordSchema.shape).map((field) => [simplified(field), field]));

/** Other fields are ignored. But with `subject_id` ignored, no erase would find that person's runs. */
function checkFields(place: string, record: Fields): void {
  for (const given of Object.keys(record)) {
    const field = FIELDS.get(simplified(given));
    if (field && !(field in record)) throw badRecord(place, `${given}: must be spelt ${field}`);
  }
  if (record.messages === undefined) {
    throw badRecord(place, 'messages: is required, unless the whole file is OTLP JSON');
  }
}

/** Reads `{ messages, success, … }`, or the messages alone. */
export function readConversation(
  { place, characters, value }: LogRecord,
  { skipTools }: { skipTools: boolean },
): FoundConversation {
  const record = Array.isArray(value) ? { messages: value } : fieldsOf(value);
  checkFields(place, record);
  return readAt(place, () => {
    const { messages, tools, functions, idempotencyKey, task, ...given } = check(
      recordSchema,
      skipTools ? { ...record, tools: undefined, functions: undefined } : record,
    );
    // Anthropic's and the Responses API have the system's text beside the messages.
    const text = systemText.safeParse(record.system ?? record.instructions).data ?? '';
    const digest = digestOf(record);
    return {
      ...given,
      ...toConversation([{ kind: 'system', text }, ...messages]),
      ...{ place, characters, digest },
      key: idempotencyKey ?? digest,
      task: task == null ? undefined : digestOf(task),
      // Only an erase goes by it, and takes what has no date for earlier.
      startedAt: time.safeParse(record.startedAt).data,
      tools: (tools ?? functions) && { ...functions, ...tools },
      schemas: skipTools ? undefined : schemasIn(record.tools ?? record.functions),
    };
  });
}
