import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import {
  All,
  Controller,
  ForbiddenException,
  Inject,
  Req,
  Res,
  UnauthorizedException,
  VERSION_NEUTRAL,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { McpMemory } from './mcp.memory.js';
import { checkGrant, MCP_SETTINGS } from './mcp.options.js';
import type { Grant, McpSettings } from './mcp.options.js';
import { createServer } from './server.js';

/** Express extends Node's request and response. Fastify wraps them, and has them as `raw`. */
type Request = IncomingMessage & { raw?: IncomingMessage; body?: unknown };
type Response = ServerResponse & { raw?: ServerResponse };

/**
 * Takes the raw request and response, so that the host's global pipes and interceptors cannot
 * alter a message. The host's middleware and guards apply as usual.
 */
@Controller({ version: VERSION_NEUTRAL })
export class McpController {
  constructor(
    @Inject(HttpAdapterHost) private readonly adapterHost: HttpAdapterHost,
    @Inject(MCP_SETTINGS) private readonly settings: McpSettings,
    @Inject(McpMemory) private readonly memory: McpMemory,
  ) {}

  @All()
  async serve(@Req() request: Request, @Res() response: Response): Promise<void> {
    this.checkOrigin(request);
    const grant = await this.authorize(request, response);

    // Headers that Fastify's hooks set, such as those for CORS, are not yet on Node's response.
    const raw = response.raw ?? response;
    for (const [name, value] of Object.entries(response.getHeaders())) raw.setHeader(name, value!);

    // Nothing is ever announced, and an open stream would outlast its grant.
    const handler = createMcpHandler(() => createServer(this.memory, grant), {
      maxSubscriptions: 0,
    });
    await toNodeHandler(handler)(request.raw ?? request, raw, request.body);
  }

  /**
   * A browser sends `Origin` with every POST, and other clients send none. It is not compared with
   * `Host`, because after DNS rebinding both name the other site.
   */
  private checkOrigin({ headers: { origin } }: Request): void {
    if (origin === undefined || this.settings.allowedOrigins.includes(origin)) return;
    throw new ForbiddenException("The request's Origin is not in allowedOrigins");
  }

  private async authorize(request: Request, response: Response): Promise<Grant> {
    const grant = await this.settings.authorize(request);
    if (grant) return checkGrant(grant);
    // The host's own challenge may say where an OAuth client finds its authorization server.
    if (!response.getHeader('WWW-Authenticate')) {
      this.adapterHost.httpAdapter.setHeader(response, 'WWW-Authenticate', 'Bearer');
    }
    throw new UnauthorizedException();
  }
}
