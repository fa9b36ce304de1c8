import * as z from 'zod';
import { check, identifier } from '../../model/fields.js';
import { MnemosyneException } from '../../model/result.js';
import { withWholeResponses } from '../../transcript/formats/conversation.js';
import type { Entry } from '../../transcript/formats/entry.js';
import { messageList, systemText } from '../../transcript/formats/messages.js';
import { anything, callId, callInput, fromJsonText } from '../../transcript/formats/shapes.js';
import { declaredTools } from '../../transcript/formats/tool-definitions.js';
import type { DeclaredTools } from '../../transcript/transcript.js';
import { readAt } from '../read-records.js';
import type { LogRecord } from '../read-records.js';
import { isModelSpan, modelAttributesOf, ownerOf, toolCallOf } from './conventions.js';
import { otlpSpan } from './otlp.js';
import type { OtlpSpan } from './otlp.js';

export interface ModelCall {
  input: Entry[];
  output: Entry[];
  tools?: DeclaredTools;
}

export interface ToolRun {
  id?: string;
  tool: string;
  input?: unknown;
  output?: unknown;
}

/** What a conversation needs of a span. Times are in milliseconds since the epoch. */
export interface Span extends Pick<
  OtlpSpan,
  'traceId' | 'id' | 'parentId' | 'start' | 'end' | 'failed'
> {
  conversationId?: string;
  userId?: string;
  model?: ModelCall;
  /** It is a model's span, but its instrumentation recorded no messages. */
  lacksMessages?: boolean;
  toolRun?: ToolRun;
  /** Why its conversation cannot be read, with the span's place. */
  problem?: string;
}

const name = z.preprocess((it) => (typeof it === 'number' ? String(it) : it), identifier);
const owner = z.object({ conversationId: name.optional(), userId: name.optional() });
const toolRun = z.object({
  id: callId,
  tool: z.string('is required: the span of a tool has no name for it'),
  input: callInput,
  output: anything,
});

/** A limit on the length of an attribute cuts its JSON off. */
const messages = z
  .preprocess(
    fromJsonText,
    z.custom((it) => typeof it !== 'string', 'is not JSON, or was cut off'),
  )
  .pipe(messageList);

const modelCall = z
  .object({
    input: messages,
    output: messages.optional(),
    system: systemText,
    tools: z
      .preprocess((it) => (Array.isArray(it) ? it.map(fromJsonText) : it), declaredTools)
      .optional(),
  })
  .transform(({ input, output = [], system: text, tools }): ModelCall => ({
    input: withWholeResponses([{ kind: 'system', text }, ...input]),
    output: withWholeResponses(output),
    tools,
  }));

function modelCallOf({ attributes, lacksAttributes }: OtlpSpan): ModelCall | undefined {
  const forms = modelAttributesOf(attributes);
  const whole = forms.filter(({ isFlattened }) => !(isFlattened && lacksAttributes));
  if (forms.length > 0 && whole.length === 0) {
    const problem = 'lost attributes to a limit: raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT';
    throw new MnemosyneException('Validation', problem);
  }
  for (const form of whole) {
    const { data } = modelCall.safeParse(form);
    if (data) return data;
  }
  return whole[0] && check(modelCall, whole[0]);
}

function contentOf(span: OtlpSpan): Pick<Span, 'toolRun' | 'model' | 'lacksMessages'> {
  const { attributes, error, failed } = span;
  const call = toolCallOf(attributes);
  if (call) {
    const output = failed ? (error ?? call.output) : call.output;
    return { toolRun: check(toolRun, { ...call, output }) };
  }
  const model = modelCallOf(span);
  return { model, lacksMessages: !model && !failed && isModelSpan(attributes) };
}

/** Throws only if it cannot tell whose conversation the span is of. */
export function readSpan({ place, value }: LogRecord): Span {
  const span = readAt(place, () => check(otlpSpan, value));
  const { attributes, error: _, lacksAttributes: __, ...position } = span;
  const common = { ...position, ...readAt(place, () => check(owner, ownerOf(attributes))) };
  try {
    return { ...common, ...readAt(place, () => contentOf(span)) };
  } catch (error) {
    if (!(error instanceof MnemosyneException)) throw error;
    return { ...common, problem: error.message };
  }
}
