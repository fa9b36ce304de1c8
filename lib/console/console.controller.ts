import type { IncomingHttpHeaders } from 'node:http';
import {
  Controller,
  Get,
  HttpStatus,
  Inject,
  NotFoundException,
  Post,
  Req,
  Res,
  UseFilters,
  VERSION_NEUTRAL,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import * as z from 'zod';
import { check, identifier } from '../model/fields.js';
import { MnemosyneException } from '../model/result.js';
import { MnemosyneExceptionFilter } from '../module/mnemosyne-exception.filter.js';
import { ConsoleAccess } from './console.access.js';
import { ConsoleOperations, REQUIRED_ACTIONS } from './console.operations.js';
import { CONTENT_SECURITY_POLICY, FORBIDDEN_HTML, HTML, NO_SCOPE_HTML } from './document.js';
import type { Operation } from './protocol.js';
import { requireSameOrigin } from './same-origin.js';

/** What the requests of Express and Fastify have in common. */
interface Request {
  headers: IncomingHttpHeaders;
  params: { operation: string };
  query: { scope?: unknown };
  body: unknown;
}

const HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': CONTENT_SECURITY_POLICY,
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

const AS_HTML = { 'Content-Type': 'text/html; charset=utf-8' };

const scoped = z.looseObject({ scope: identifier });
const isOperation = (name: string): name is Operation => Object.hasOwn(REQUIRED_ACTIONS, name);

/**
 * Takes the raw request and response, so that the host's global pipes cannot alter a scope, and
 * its interceptors cannot wrap an answer. The host's middleware and guards apply as usual.
 */
@Controller({ version: VERSION_NEUTRAL })
@UseFilters(MnemosyneExceptionFilter)
export class ConsoleController {
  constructor(
    @Inject(HttpAdapterHost) private readonly adapterHost: HttpAdapterHost,
    @Inject(ConsoleAccess) private readonly access: ConsoleAccess,
    @Inject(ConsoleOperations) private readonly operations: ConsoleOperations,
  ) {}

  @Get()
  async page(@Req() request: Request, @Res() response: unknown): Promise<void> {
    const named = request.query.scope;
    const wanted = named ?? (await this.access.suggestedScopes(request))[0];
    const { data: scope } = identifier.safeParse(wanted);

    if (scope === undefined) {
      this.reply(response, HttpStatus.BAD_REQUEST, NO_SCOPE_HTML, AS_HTML);
    } else if (!(await this.access.allows(request, scope, 'read'))) {
      this.reply(response, HttpStatus.FORBIDDEN, FORBIDDEN_HTML, AS_HTML);
    } else if (named === undefined) {
      // Relative, so that it holds behind a proxy that strips a prefix.
      const headers = { Location: `?scope=${encodeURIComponent(scope)}` };
      this.reply(response, HttpStatus.FOUND, undefined, headers);
    } else {
      this.reply(response, HttpStatus.OK, HTML, AS_HTML);
    }
  }

  @Post('api/:operation')
  async call(@Req() request: Request, @Res() response: unknown): Promise<void> {
    requireSameOrigin(request.headers);
    const { operation } = request.params;
    if (!isOperation(operation)) throw new NotFoundException('No such console operation');
    const input = check(scoped, request.body);
    await this.access.require(request, input.scope, REQUIRED_ACTIONS[operation]);

    try {
      const output = await this.operations[operation](input as never, request);
      this.reply(response, HttpStatus.OK, output ?? {});
    } catch (error) {
      if (!(error instanceof MnemosyneException && error.detail?.stale)) throw error;
      this.reply(response, HttpStatus.CONFLICT, { code: 'Stale', message: error.message });
    }
  }

  private reply(response: unknown, status: HttpStatus, body: unknown, headers = {}): void {
    const { httpAdapter } = this.adapterHost;
    for (const [name, value] of Object.entries({ ...HEADERS, ...headers })) {
      httpAdapter.setHeader(response, name, value);
    }
    httpAdapter.reply(response, body, status);
  }
}
