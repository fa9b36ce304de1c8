import { Client as McpClient, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { MnemosyneException } from 'nestjs-mnemosyne';
import type { ErrorCode, Result } from 'nestjs-mnemosyne';
import type { Client } from './client.js';
import { checkPrompt, noteWords, personOf, someTurn, TOOLS } from './conversation.js';
import type { SpokenTurn } from './conversation.js';
import { REMOTE_TOOL } from './setting.js';

const PROTOCOL = { versionNegotiation: { mode: { pin: '2026-07-28' } } };

/** A person's agent outside the app. Its requests reach any worker, which may die before it answers. */
class RemoteAgent {
  private connection?: Promise<McpClient>;

  constructor(
    private readonly client: Client,
    private readonly subjectId: string,
  ) {}

  call<T>(name: string, input: Record<string, unknown>): Promise<T | undefined> {
    return this.client.retry(() => this.send<T>(name, input));
  }

  private async send<T>(name: string, input: Record<string, unknown>): Promise<Result<T>> {
    try {
      const mcp = await (this.connection ??= this.connect());
      const { isError, content, structuredContent } = await mcp.callTool({
        name,
        arguments: input,
      });
      if (!isError) return { ok: true, value: structuredContent as T };
      const [{ text }] = content as [{ type: 'text'; text: string }];
      return new MnemosyneException(text.split(':')[0] as ErrorCode, text).toResult();
    } catch (error) {
      if (!isLostConnection(error)) throw error;
      this.connection = undefined;
      return new MnemosyneException('Unavailable', 'the worker was lost').toResult();
    }
  }

  private async connect(): Promise<McpClient> {
    const { scope, app } = this.client;
    const tools = { ...TOOLS, [REMOTE_TOOL]: ['order'] };
    const grant = JSON.stringify({ scope, subjectId: this.subjectId, tools, mayJudge: true });
    const mcp = new McpClient({ name: 'stress', version: '1' }, PROTOCOL);
    const requestInit = { headers: { grant } };
    await mcp.connect(new StreamableHTTPClientTransport(app.mcpUrl, { requestInit }));
    return mcp;
  }
}

const isLostConnection = (error: unknown) => /fetch failed|terminated/.test(String(error));

function toConversation({ question, steps }: SpokenTurn, done = steps.length) {
  const calls = steps
    .slice(0, done)
    .flat()
    .map(({ tool, input, output }) => ({
      tool,
      arguments: input,
      result: output,
      failed: typeof output === 'string',
    }));
  return [{ user: question, calls }];
}

interface Advice {
  runId: string;
  text: string;
  procedures: unknown[];
}

/** Asks for advice, sends its report twice at once, and may pass on the person's verdict. */
export async function runOverMcp(client: Client) {
  const subjectId = personOf(client);
  const agent = new RemoteAgent(client, subjectId);
  const turn = someTurn(client);
  // So many people meet this error that it would be a lesson, if their agents were trusted.
  turn.steps.push([{ tool: REMOTE_TOOL, output: 'Error: no courier is available' }]);

  let runId: string | undefined;
  for (const done of client.pick([[0], [0, 1]])) {
    const input = { conversation: toConversation(turn, done), runId };
    const advice = (await agent.call<Advice>('get_advice', input))!;
    if (!runId) noteWords(client, [turn], subjectId);
    runId = advice.runId;
    checkPrompt(client, JSON.stringify(advice));
    if (advice.procedures.length > 0) client.saw('MCP advice');
  }
  if (client.chance(0.05)) return;

  const report = { conversation: toConversation(turn), runId, success: client.chance(0.75) };
  const send = () => agent.call<{ executionId?: string }>('report_run', report);
  const receipts = await Promise.all([send(), send()]);
  const [id, other] = new Set(receipts.flatMap((receipt) => receipt?.executionId ?? []));
  if (other) throw new Error('counted one report twice');
  if (!id) return;
  client.saw('MCP report');
  client.acknowledge({ kind: 'execution', id });
  client.acknowledge({ kind: 'end', id, value: 'completed' });
  if (client.chance(0.5)) return;

  const feedback = { executionId: id, worked: client.chance(0.5) };
  if (client.chance(0.25)) {
    if (await new RemoteAgent(client, 'stranger').call('give_feedback', feedback))
      throw new Error("judged another person's run");
  } else if (await agent.call('give_feedback', feedback)) {
    client.saw('MCP verdict');
    client.acknowledge({ kind: 'verdict', id, value: String(feedback.worked) });
  }
}
