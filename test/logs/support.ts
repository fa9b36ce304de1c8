import { readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { markFailures } from '../../lib/agent/steps/outline.js';
import { LogTally } from '../../lib/logs/log-tally.js';
import { readConversations } from '../../lib/logs/read-log.js';
import { OLD } from '../operations/support.js';

// Each fixture is what a real SDK or instrumentation wrote for one conversation, with its `fetch`
// replaced by a scripted model. The agent looks an order and a policy up, asks the user, and then
// refunds twice, since the tool throws the first time. Stack traces were cut out.
//
//   openai-chat, openai-responses   openai 6.49, in a loop that passes an error on as text
//   openai-agents                   `history` of @openai/agents 0.20
//   anthropic                       the tool runner of @anthropic-ai/sdk 1.25
//   ai-sdk-model, ai-sdk-ui         `generateText` and `toUIMessageStream` of ai 6.0
//   langchain, langchain-stored     `createAgent` of langchain 1.6, as JSON and as stored messages
//   otlp-ai-sdk-6                   the telemetry of ai 6.0
//   otlp-genai-ai-sdk               ai 7.1 with @ai-sdk/otel 1.0
//   otlp-genai-openllmetry          @traceloop/instrumentation-openai 0.27, and 0.22 for -flattened
//   otlp-openinference-*            @arizeai/openinference-instrumentation-openai 4.4 and -langchain
//                                   4.2. The Responses API was chained by `previous_response_id`.
//
// Each turn is a trace, on a line that @opentelemetry/otlp-transformer wrote.
const FOLDER = 'test/logs/fixtures';

export const FIXTURES = Object.fromEntries(
  readdirSync(FOLDER).map((file) => {
    const bytes = readFileSync(`${FOLDER}/${file}`);
    return [file.split('.')[0], (file.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString()];
  }),
);

export const toLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

/** Reads a log's text, or its records as JSON Lines, in pieces that cut characters in two. */
export async function read(log, pieceBytes = 999) {
  const tally = new LogTally();
  const bytes = Buffer.from(Array.isArray(log) ? toLines(log) : log);
  const pieces = Array.from({ length: Math.ceil(bytes.length / pieceBytes) }, (_, index) =>
    bytes.subarray(index * pieceBytes, (index + 1) * pieceBytes),
  );
  const conversations = readConversations(Readable.from(pieces), { tally });
  const found = await Readable.from(conversations).toArray();
  if (tally.refusal) throw tally.refusal;
  return found;
}

/** A conversation in short: `question: [parallel calls] [failed!] [refused?]`, a line for each turn. */
export function sketch({ turns }) {
  const mark = ({ tool, failed, refused }) => tool + (refused ? '?' : failed ? '!' : '');
  const stepsOf = (steps) =>
    markFailures(steps, {}).map((calls) => `[${calls.map(mark).join(' ')}]`);
  return turns.map(({ question, steps }) => [`${question}:`, ...stepsOf(steps)].join(' '));
}

export const KETTLE = [
  'my kettle is broken: [find_order check_policy] []',
  'yes, refund it to my card: [refund!] [refund] []',
];

/** For `--module`. Its evaluator notes what it is shown, and goes by the question. */
export const MODULE = `
  import { appendFileSync } from 'node:fs';
  const vectorOf = (text) =>
    Array.from({ length: ${OLD.options.dimensions} }, (_, at) => Math.sin(at * text.length) + 0.01);
  export const embedder = { model: 'old', embed: async (texts) => texts.map(vectorOf) };
  export const guard = ({ question }) => ({ allow: !question.includes('lawyer') });
  export function evaluator(run) {
    if (run.question === process.env.REFUSE) throw Object.assign(new Error(), { status: 402 });
    appendFileSync('judged', JSON.stringify(run) + '\\n');
    return run.question.includes('unsure') ? undefined : { success: !run.question.includes('bad') };
  }`;
