import { describe, expect, it, jest } from '@jest/globals';
import { ForbiddenException, ValidationPipe, VersioningType } from '@nestjs/common';
import { MnemosyneMcpModule } from 'nestjs-mnemosyne/mcp';
import { map } from 'rxjs';
import { intercept, outage, proceduresIn } from '../agent/agent-app.js';
import { newScope } from '../support/fixtures.js';
import { authorize, bearer, turn, useServers } from './host.js';

const serve = useServers();
const REPORT = { conversation: [turn(['refund'])], success: true };
const reportRun = (input = REPORT) => ({
  method: 'tools/call',
  params: { name: 'report_run', arguments: input },
});

describe.each(['Express', 'Fastify'])('on %s', (platform) => {
  it('asks authorize on every request, so a revoked token stops at once', async () => {
    const ask = jest.fn(authorize);
    const server = await serve({ platform, mcp: { authorize: ask } });
    const scope = newScope();
    const { report } = await server.connect({ scope });
    ask.mockReturnValue(undefined);

    await expect(report(['refund'])).rejects.toMatchObject({ data: { status: 401 } });
    expect((await server.post({})).headers.get('www-authenticate')).toBe('Bearer');
    expect((await fetch(server.url)).status).toBe(401);
    expect(await proceduresIn(server, scope)).toEqual([]);
  });

  it('keeps the challenge that the host set for OAuth clients', async () => {
    const challenge = 'Bearer resource_metadata="https://api.example.com/.well-known/metadata"';
    function canActivate(context) {
      context.switchToHttp().getResponse().header('WWW-Authenticate', challenge);
      return true;
    }
    const configure = (app) => app.useGlobalGuards({ canActivate });
    const { post } = await serve({ platform, configure });
    const { status, headers } = await post({});

    expect([status, headers.get('www-authenticate')]).toEqual([401, challenge]);
  });

  it('refuses a web page, even if it has credentials and CORS allows it', async () => {
    const allowed = 'https://app.example.com';
    const server = await serve({
      platform,
      mcp: { allowedOrigins: [allowed] },
      configure: (app) => app.enableCors({ origin: true, credentials: true }),
    });
    const scope = newScope();
    const from = (origin) => server.post({ ...bearer({ scope }), origin }, reportRun());

    // After DNS rebinding, a page's origin is the server's own.
    for (const origin of ['https://other.example', 'null', `${allowed}.test`, server.url.origin]) {
      expect([origin, (await from(origin)).status]).toEqual([origin, 403]);
    }
    expect(await proceduresIn(server, scope)).toEqual([]);
    const response = await from(allowed);
    expect(response.headers.get('access-control-allow-origin')).toBe(allowed);
    expect(await response.text()).toContain('stored');
  });

  it('takes only JSON by POST, within the limit of a body', async () => {
    const { post, url } = await serve({ platform });
    const headers = bearer({ scope: newScope() });
    const huge = reportRun({ ...REPORT, conversation: [turn([], 'x'.repeat(1_100_000))] });

    expect((await post({ ...headers, 'content-type': 'text/plain' })).status).toBe(415);
    expect((await post(headers, '{"jsonrpc":')).status).toBe(400);
    expect((await post(headers, huge)).status).toBe(413);
    expect((await fetch(url, { headers })).status).toBe(405);
  });

  it("is mounted by forRootAsync, whatever the app's prefix, pipes and interceptors", async () => {
    const useFactory = () => Promise.resolve({ authorize });
    const server = await serve({
      platform,
      imports: [MnemosyneMcpModule.forRootAsync({ path: 'agents/memory', useFactory })],
      path: '/api/agents/memory',
      configure(app) {
        app.setGlobalPrefix('api');
        app.enableVersioning({ type: VersioningType.URI, defaultVersion: '2' });
        app.useGlobalPipes(new ValidationPipe({ whitelist: true, forbidNonWhitelisted: true }));
        app.useGlobalInterceptors({
          intercept: (_, next) => next.handle().pipe(map((data) => ({ data }))),
        });
      },
    });
    const { report } = await server.connect({ scope: newScope() });

    expect(await report(['refund'])).toMatchObject({ status: 'stored' });
    expect(server.logs).toEqual([]);
  });
});

it('reads the body itself in an app without a parser', async () => {
  const server = await serve({ appOptions: { bodyParser: false } });
  const { report } = await server.connect({ scope: newScope() });

  expect(await report(['refund'])).toMatchObject({ status: 'stored' });
});

it('opens no stream that would outlast its grant', async () => {
  const { client } = await (await serve()).connect({ scope: newScope() });

  await expect(client.listen({ toolsListChanged: true })).rejects.toThrow('limit');
});

describe('the host', () => {
  it.each([
    [{}, /authorize/],
    [{ authorize, scope: 'acme' }, /"scope"/],
    [{ authorize, allowedOrigins: ['*'] }, /allowedOrigins/],
    [{ authorize, allowedOrigins: ['https://app.example.com/'] }, /allowedOrigins/],
    [{ authorize, agent: { holdout: 2 } }, /agent\.holdout/],
    [{ authorize, agent: { success: 'evaluator' } }, /"success"/],
  ])('cannot boot with %j', async (options, message) => {
    expect(() => MnemosyneMcpModule.forRoot(options)).toThrow(message);
    const imports = [MnemosyneMcpModule.forRootAsync({ useFactory: () => options })];
    await expect(serve({ imports })).rejects.toThrow(message);
  });

  it('cannot boot without an embedder, or with a custom store', async () => {
    const { store } = await serve();
    for (const mnemosyne of [{ embedder: undefined }, { store }]) {
      await expect(serve({ mnemosyne })).rejects.toThrow('MnemosyneMcpModule needs the embedder');
    }
  });

  it.each([
    [true, /expected object/],
    [{ scope: '', tools: [] }, /scope/],
    [{ scope: 'acme' }, /tools/],
    [{ scope: 'acme', tools: [], subjectID: 'ada' }, /subjectID/],
    [{ scope: 'acme', tools: [], mayJudge: 'false' }, /mayJudge/],
  ])('finds the grant %j in its log, and the client gets nothing', async (grant, message) => {
    const { post, logs } = await serve({ mcp: { authorize: () => grant } });

    expect(await (await post({})).json()).toEqual({
      statusCode: 500,
      message: 'Internal server error',
    });
    expect(logs.join()).toMatch(message);
  });

  it('can refuse with a status of its own', async () => {
    const refuse = () => Promise.reject(new ForbiddenException());
    const { post } = await serve({ mcp: { authorize: refuse } });

    expect((await post({})).status).toBe(403);
  });
});

describe('a tool error', () => {
  const nested = (depth) => (depth === 0 ? 'private' : [nested(depth - 1)]);
  const withCalls = (calls) => ({ conversation: [turn(calls)] });

  it('names the field of bad input, without its value', async () => {
    const { call } = await (await serve({ platform: 'Fastify' })).connect({ scope: newScope() });
    for (const [input, message] of [
      [{ success: 'private' }, /success: /],
      [{ runId: 'private' }, /runId: must be a runId that get_advice gave/],
      [{ tokens: -1 }, /tokens: /],
      [{ conversation: [] }, /conversation: /],
      [{ conversation: [{ user: 'private'.repeat(5_000) }] }, /conversation.0.user: .*32000/],
      [withCalls([{ tool: 7 }]), /conversation.0.calls.0.tool: /],
      [withCalls(Array(1_001).fill({ tool: 'refund' })), /conversation: .*1000 calls/],
      [withCalls([{ tool: 'refund', arguments: { reason: nested(200) } }]), /conversation: /],
      [withCalls(Array(60_000).fill(0)), /more than the maximum/],
    ]) {
      const { error } = await call('report_run', { ...REPORT, ...input });
      expect(error).toMatch(message);
      expect(error).not.toContain('private');
      expect(error.length).toBeLessThan(200);
    }
  });

  it('says that a report was lost in an outage, while advice is just empty', async () => {
    const server = await serve({ agent: { queue: { retries: 0 } } });
    const { advise, report } = await server.connect({ scope: newScope() });
    const { runId } = await advise();
    intercept(server, 'read_agent_run', () => outage());

    expect(await advise([], { runId })).toMatchObject({ runId, next: [] });
    expect((await report(['refund'], { runId })).error).toMatch(/^Unavailable: .*again/);
  });

  it('shows nothing of an unexpected error', async () => {
    const server = await serve();
    jest.spyOn(server.store, 'recordFeedback').mockRejectedValue(new Error('private'));
    const { call, report } = await server.connect({ scope: newScope(), mayJudge: true });
    const { executionId } = await report(['refund']);

    expect(await call('give_feedback', { executionId, worked: true })).toEqual({
      error: 'The server failed.',
    });
    expect(server.logs).toEqual(['An MCP tool failed: Error was thrown']);
  });
});
