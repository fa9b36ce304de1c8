import type { FunctionTool, MCPServer } from '@openai/agents';

// The SDK gives a tool an MCP result's content without its `isError`. So the server's two methods are
// wrapped. They give what they gave before, and note which content came with that flag.

type Flagged<T> = T & { isError?: boolean };
type Call = (...values: unknown[]) => Promise<Flagged<object[] | { content: object[] }>>;

const watched = new WeakSet<MCPServer>();
const errorOutputs = new WeakSet<object>();

export function watchServer(server: MCPServer): void {
  if (watched.has(server)) return;
  watched.add(server);
  for (const method of ['callTool', 'callToolResult'] as const) {
    const call = server[method]?.bind(server) as Call | undefined;
    if (!call) continue;
    const value: Call = async (...values) => {
      const result = await call(...values);
      const content = Array.isArray(result) ? result : result.content;
      if (result.isError) errorOutputs.add(content.length === 1 ? content[0]! : content);
      return result;
    };
    Reflect.set(server, method, value);
  }
}

/** Has `onError` called with the id of each call that a watched server flags. It alters `tool`. */
export function reportErrors(tool: FunctionTool, onError: (callId: string) => void): void {
  const { invoke } = tool;
  tool.invoke = async (context, input, details) => {
    const output: unknown = await invoke(context, input, details);
    if (details?.toolCall && errorOutputs.has(output as object)) onError(details.toolCall.callId);
    return output;
  };
}
