import * as z from 'zod';
import { asCall, asResult } from './entry.js';
import type { Part } from './entry.js';
import { anything, callId, callInput, fieldsOf } from './shapes.js';

const toolUse = z
  .object({ id: callId, name: z.string(), input: callInput })
  .transform(({ id, name, input }) => asCall({ id, tool: name, input }));

const toolResult = z
  .object({ tool_use_id: callId, content: anything, is_error: anything })
  .transform(({ tool_use_id: id, content, is_error }) => {
    // A tool that Anthropic runs fails with content of its own type.
    const { type, error_code: code } = fieldsOf(content);
    const failed = is_error === true || (typeof type === 'string' && type.endsWith('_error'));
    return asResult({ id, output: (failed && code) || content, failed });
  });

/** The blocks of Anthropic's Messages API. Each kind of server tool puts its name before the type. */
export function anthropicPart(type: string): z.ZodType<Part[]> | undefined {
  if (/(^|_)tool_use$/.test(type)) return toolUse;
  return /(^|_)tool_result$/.test(type) ? toolResult : undefined;
}
