import { McpServer } from '@modelcontextprotocol/server';
import type { CallToolResult, StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { Logger } from '@nestjs/common';
import * as z from 'zod';
import { describe } from '../../agent/agent.monitor.js';
import { firstProblem } from '../../model/fields.js';
import { MnemosyneException } from '../../model/result.js';
import { VERSION } from '../../module/version.js';
import { adviceAnswer, reportAnswer } from './answers.js';
import type { Answer } from './answers.js';
import { toTurns } from './conversation.js';
import type { McpMemory } from './mcp.memory.js';
import type { Grant } from './mcp.options.js';
import { mendInput } from './model-input.js';
import * as schemas from './tool.schemas.js';

/** Counted before any schema is applied, so that a huge input is refused quickly. */
const MOST_INPUT_ELEMENTS = 50_000;

const INSTRUCTIONS =
  'This server remembers which tool calls solved earlier requests. Call get_advice before you ' +
  'use other tools for a request, and report_run once when the work has ended, well or badly.';

const GET_ADVICE = {
  title: 'Get advice',
  description:
    'Tells you which tool calls solved similar requests before, and which pitfalls were met. ' +
    "Call it before your first tool call for a user's request. Call it again, with the runId " +
    'and the calls so far, when a tool fails, the user says more, or you are unsure of the next ' +
    'step. Empty advice is normal: go on by your own judgement.',
  inputSchema: prepared(schemas.adviceInput),
  outputSchema: prepared(schemas.adviceOutput),
  annotations: { readOnlyHint: true, openWorldHint: false },
};

const REPORT_RUN = {
  title: 'Report a run',
  description:
    'Teaches the memory how a conversation went. Call it once, when the work has ended in ' +
    'success or failure, with every tool call that was made, failed ones included. Do not call ' +
    'it while you still wait for the user. Sending the same report again is safe.',
  inputSchema: prepared(schemas.reportInput),
  outputSchema: prepared(schemas.reportOutput),
  annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false },
};

const GIVE_FEEDBACK = {
  title: "Give a person's verdict",
  description:
    "Records a person's verdict on a reported run, which overrides the agent's own. Call it only " +
    'when a person has said whether the run worked, and never with your own opinion.',
  inputSchema: prepared(schemas.feedbackInput),
  outputSchema: prepared(schemas.feedbackOutput),
  annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
};

const logger = new Logger('Mnemosyne');

/** The server for one request, with the tools that its grant allows. */
export function createServer(memory: McpMemory, grant: Grant): McpServer {
  const { tools } = grant;
  const server = new McpServer(
    { name: 'nestjs-mnemosyne', version: VERSION },
    {
      instructions: INSTRUCTIONS,
      capabilities: { tools: { listChanged: false } },
      maxToolInputElements: MOST_INPUT_ELEMENTS,
    },
  );

  server.registerTool(
    'get_advice',
    GET_ADVICE,
    ({ conversation, ...input }, { mcpReq: { signal } }) =>
      toResult(async () => {
        const turns = toTurns(conversation, tools);
        const { runId, advice } = await memory.advise(grant, { ...input, turns }, signal);
        return adviceAnswer(runId, advice, tools);
      }, signal),
  );
  server.registerTool('report_run', REPORT_RUN, ({ conversation, ...input }) =>
    toResult(async () => {
      const turns = toTurns(conversation, tools);
      return reportAnswer(await memory.report(grant, { ...input, turns }), turns, tools);
    }),
  );
  if (!grant.mayJudge) return server;
  server.registerTool('give_feedback', GIVE_FEEDBACK, (input, { mcpReq: { signal } }) =>
    toResult(async () => {
      await memory.judge(grant, input, signal);
      return [{ executionId: input.executionId, worked: input.worked }, 'The verdict is recorded.'];
    }, signal),
  );
  return server;
}

/** The SDK would pass any error's message on, and only ours are sure to hold nobody's data. */
async function toResult(
  work: () => Promise<Answer>,
  signal?: AbortSignal,
): Promise<CallToolResult> {
  try {
    const [structuredContent, text] = await work();
    return { structuredContent, content: [{ type: 'text', text }] };
  } catch (error) {
    const isExpected = error instanceof MnemosyneException;
    if (!isExpected && !signal?.aborted) logger.error(`An MCP tool failed: ${describe(error)}`);
    const text = isExpected ? `${error.code}: ${error.message}` : 'The server failed.';
    return { isError: true, content: [{ type: 'text', text }] };
  }
}

/** Converts to JSON Schema once, and not for each request. An error names just the first problem. */
function prepared<T>(schema: z.ZodType<T>): StandardSchemaWithJSON<unknown, T> {
  const input = z.toJSONSchema(schema, { io: 'input' });
  const output = z.toJSONSchema(schema, { io: 'output' });
  return {
    '~standard': {
      version: 1,
      vendor: 'nestjs-mnemosyne',
      jsonSchema: { input: () => input, output: () => output },
      validate(value) {
        const parsed = schema.safeParse(mendInput(value, input));
        return parsed.success ? { value: parsed.data } : { issues: [firstProblem(parsed.error)] };
      },
    },
  };
}
