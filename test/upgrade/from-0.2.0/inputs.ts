// What `make.ts` stored and the tests send again. It must never change.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { chain, OPTIONS, scope } from '../host.js';

/** Only `initech` was written through the codec. */
export const OPTIONS_OF = { acme: { ...OPTIONS, payloadCodec: undefined }, initech: OPTIONS };

export const TOOLS = {
  find_order: ['orderId'],
  check_policy: ['orderId'],
  refund: ['orderId', 'amount'],
  find_invoice: ['month'],
  send_invoice: ['email'],
  print_invoice: [],
  find_account: ['email'],
  unlock: [],
  track: ['orderId'],
  reship: ['orderId'],
  quote: ['plan'],
  upgrade: ['plan'],
  find_booking: ['code'],
  rebook: ['code'],
};

export const DEFINITION = {
  scope,
  key: 'refund',
  name: 'Refund',
  graph: chain('find_order check_policy refund'),
  questions: ['refund my order'],
};

export const LOG = {
  scope,
  subjectId: 'cy',
  idempotencyKey: 'log-1',
  success: true,
  tools: TOOLS,
  messages: [
    { role: 'user', content: 'look up reservation' },
    {
      role: 'assistant',
      tool_calls: [
        { id: 'c1', type: 'function', function: { name: 'find_booking', arguments: '{}' } },
      ],
    },
    { role: 'tool', tool_call_id: 'c1', content: 'ok' },
  ],
};

export const MCP_REQUEST = 'where is my parcel';

export const mcpOptions = (holdout) => ({
  authorize: () => ({ scope, subjectId: 'max', tools: TOOLS }),
  agent: { holdout, recall: { timeoutMs: 60_000 } },
});

/** Calls one tool of the MCP server that the app listens with. */
export async function callMcp(app, name, input) {
  const client = new Client({ name: 'desk', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', await app.getUrl())));
  const result = await client.callTool({ name, arguments: input }).finally(() => client.close());
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}
