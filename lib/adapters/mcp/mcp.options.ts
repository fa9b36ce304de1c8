import type { ConfigurableModuleAsyncOptions } from '@nestjs/common';
import * as z from 'zod';
import { agentOptionsSchema } from '../../agent/agent-memory.options.js';
import type { AgentMemoryOptions } from '../../agent/agent-memory.options.js';
import { callback, checkSetup, identifier } from '../../model/fields.js';
import { declaredTools } from '../../transcript/formats/tool-definitions.js';
import type { DeclaredTools } from '../../transcript/transcript.js';

/** What the host allows one request. A client can name none of it. */
export interface McpGrant {
  scope: string;
  /** The person whom the client's runs are about, whom `eraseSubject` goes by. */
  subjectId?: string;
  /** The tools that may be learned and advised: their names, or each with its argument names. */
  tools: readonly string[] | DeclaredTools;
  /**
   * Offers `give_feedback`, whose verdict counts as a person's. With a `subjectId`, it reaches only
   * that subject's runs. Default false.
   */
  mayJudge?: boolean;
}

/** As for `AgentMemoryModule`, so one object can serve both. `source` defaults to `mcp`. */
export type McpAgentOptions = Omit<AgentMemoryOptions, 'success'>;

type Decision = McpGrant | undefined | null | false;

/** `Request` is the platform's request, after the app's middleware and global guards have run. */
export interface McpServerOptions<Request = unknown> {
  /** Asked on every request. Giving nothing refuses it. */
  authorize: (request: Request) => Decision | Promise<Decision>;
  /** The web origins that may call, such as `https://app.example.com`. Default: none. */
  allowedOrigins?: string[];
  agent?: McpAgentOptions;
}

export interface Mount {
  /** Where the endpoint is served, below the app's global prefix. Default `mcp`. */
  path?: string;
}

export interface McpOptions<Request = unknown> extends Mount, McpServerOptions<Request> {}

export interface McpAsyncOptions<Request = unknown>
  extends Mount, ConfigurableModuleAsyncOptions<McpServerOptions<Request>> {}

const optionsSchema = z.strictObject({
  authorize: callback<McpServerOptions['authorize']>(),
  allowedOrigins: z
    .array(z.string().regex(/^[a-z][a-z\d+.-]*:\/\/[^/*\s]+$/, 'must be an origin, with no path'))
    .default([]),
  agent: agentOptionsSchema.extend({ source: identifier.default('mcp') }).prefault({}),
});

// Strict, because a misspelt `subjectId` would hide a person's runs from an erase.
const grantSchema = z.strictObject({
  scope: identifier,
  subjectId: identifier.optional(),
  tools: declaredTools,
  mayJudge: z.boolean().default(false),
});

export type McpSettings = z.output<typeof optionsSchema>;
export type Grant = z.output<typeof grantSchema>;

export const MCP_SETTINGS = Symbol('McpSettings');

export function checkMcpOptions(options: McpServerOptions<never>): McpSettings {
  return checkSetup(optionsSchema, options ?? {}, 'Invalid MnemosyneMcpModule options');
}

/** A bad grant is the host's bug, so it is no `Validation` error for the client to read. */
export function checkGrant(grant: McpGrant): Grant {
  return checkSetup(grantSchema, grant, "MnemosyneMcpModule's authorize gave a bad grant");
}
