import { TranscriptBuilder } from '../../transcript/transcript.builder.js';
import type { DeclaredTools, Turn } from '../../transcript/transcript.js';
import type { Conversation } from './tool.schemas.js';

/**
 * What a client puts before a server's tools, as in `mcp__shop__`, `mcp_shop_`, `shop.` or `shop/`.
 * A bare `shop_` is not among them: it would also make `deny_refund` a call of `refund`.
 */
const CLIENT_PREFIX = /^(?:.+?(?:_{2,}|[.:/])|mcp[_-][^_-]+[_-])/;

/** A client does not say which calls were made together, so each is a response of its own. */
export function toTurns(conversation: Conversation, tools: DeclaredTools): Turn[] {
  const transcript = new TranscriptBuilder();
  for (const { user, calls } of conversation) {
    transcript.addUserMessage(user);
    for (const { tool, arguments: input, result: output, failed, refused } of calls) {
      transcript.addResponse({ calls: [{ tool: listedName(tool, tools) ?? tool, input }] });
      transcript.addResult({ output, failed, refused: refused || undefined });
    }
  }
  return transcript.turns;
}

function listedName(name: string, tools: DeclaredTools): string | undefined {
  if (Object.hasOwn(tools, name)) return name;
  return CLIENT_PREFIX.test(name) ? listedName(name.replace(CLIENT_PREFIX, ''), tools) : undefined;
}
