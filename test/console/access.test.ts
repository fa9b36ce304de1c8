import { describe, expect, it } from '@jest/globals';
import { ForbiddenException } from '@nestjs/common';
import { unwrap } from 'nestjs-mnemosyne';
import { graphOf, newScope } from '../support/fixtures.js';
import { PLATFORMS, useAgent, useConsole } from './host.js';

const agent = useAgent();

const reasonlet = ({ reasonletId }) => ({ reasonletId });
const run = ({ executionId }) => ({ executionId });

const TEXT = { name: 'N', graph: graphOf('x'), questions: ['q'] };
const CHECK = { tool: 'refund', needs: 'check_policy' };

const OPERATIONS: [string, string, (receipt) => object][] = [
  ['session', 'read', () => ({})],
  ['list', 'read', () => ({})],
  ['queue', 'read', () => ({})],
  ['waiting', 'read', () => ({})],
  ['inherited', 'read', () => ({})],
  ['inheritedInstructions', 'read', () => ({ key: 'k' })],
  ['tools', 'read', () => ({})],
  ['preview', 'edit', () => TEXT],
  ['saveDefinition', 'edit', () => ({ ...TEXT, key: 'new' })],
  ['definition', 'edit', ({ definedId }) => ({ reasonletId: definedId })],
  ['activity', 'read', () => ({ since: new Date(0) })],
  ['impact', 'read', () => ({ since: new Date(0) })],
  ['lessons', 'readLessons', () => ({})],
  ['toolErrors', 'readLessons', () => ({})],
  ['runLessons', 'readLessons', run],
  ['addLesson', 'writeLessons', (receipt) => ({ ...reasonlet(receipt), text: 'Ask first.' })],
  ['approveLesson', 'reviewLessons', ({ lessonId }) => ({ lessonId })],
  ['retireLesson', 'reviewLessons', ({ lessonId }) => ({ lessonId })],
  ['rules', 'read', () => ({})],
  ['addCheck', 'writeChecks', () => CHECK],
  ['approveRule', 'reviewRules', ({ ruleId }) => ({ ruleId })],
  ['retireRule', 'reviewRules', ({ ruleId }) => ({ ruleId })],
  ['get', 'read', reasonlet],
  ['graph', 'read', reasonlet],
  ['lineage', 'read', reasonlet],
  ['runs', 'readRuns', reasonlet],
  ['run', 'readRuns', run],
  ['runQuestion', 'readQuestions', run],
  ['questions', 'readQuestions', reasonlet],
  ['recall', 'recall', () => ({ question: 'money back' })],
  ['approve', 'review', reasonlet],
  ['reject', 'review', reasonlet],
  ['retire', 'retire', reasonlet],
  ['feedback', 'feedback', ({ executionId }) => ({ executionId, worked: false })],
  ['rename', 'rename', (receipt) => ({ ...reasonlet(receipt), name: 'Other' })],
  [
    'adopt',
    'define',
    (receipt) => ({ ...reasonlet(receipt), key: 'k', name: 'N', questions: ['q'] }),
  ],
];

async function fill(scope) {
  const lesson = unwrap(await agent.memory.addLesson({ scope, text: 'Be brief.' }));
  const { reasonletId: definedId } = unwrap(
    await agent.memory.define({ scope, key: 'x', ...TEXT }),
  );
  const rule = unwrap(await agent.memory.addCheck({ scope, ...CHECK }));
  return { ...(await agent.propose(scope)), ...lesson, ...rule, definedId };
}

describe.each(Object.keys(PLATFORMS))('on %s', (platform) => {
  // The most generous CORS policy that a host could have.
  const host = useConsole(agent, platform, (app) =>
    app.enableCors({ origin: true, credentials: true }),
  );

  it.each(OPERATIONS)('%s needs "%s" in its scope', async (operation, needed, inputFor) => {
    const scope = newScope();
    const receipt = await fill(scope);
    const before = await agent.stored(scope, receipt);
    const body = { scope, ...inputFor(receipt) };

    host.authorize = async (_, asked, action) => asked !== scope || action !== needed;
    expect((await host.call(operation, body)).status).toBe(403);
    expect(await agent.stored(scope, receipt)).toEqual(before);

    host.authorize = async (_, asked, action) => asked === scope && action === needed;
    const allowed = await host.call(operation, body);
    expect(allowed.status).toBe(200);
    const answer = await allowed.text();
    expect(answer.includes('customer-7')).toBe(needed === 'readRuns');
    expect(answer.includes('my money back')).toBe(needed === 'readQuestions');
  });

  it('replaces a lesson only for one who may both write and retire', async () => {
    const scope = newScope();
    const body = { scope, text: 'New.', replaces: { lessonId: (await fill(scope)).lessonId } };
    for (const lacked of ['writeLessons', 'reviewLessons']) {
      host.authorize = (_, __, action) => action !== lacked;
      expect((await host.call('rewriteLesson', body)).status).toBe(403);
    }
    await host.call('addLesson', body);
    expect(unwrap(await agent.store.listLessons({ scope, status: 'retired' })).items).toEqual([]);
  });

  it('needs "read" for the page, also on the way to a suggested scope', async () => {
    host.scopes = () => ['acme'];
    host.authorize = (_, __, action) => action !== 'read';
    expect((await fetch(`${host.url}?scope=acme`)).status).toBe(403);
    expect((await fetch(host.url, { redirect: 'manual' })).status).toBe(403);
  });

  it.each([[undefined], ['false'], [{ allowed: false }]])(
    'takes %j for a refusal',
    async (answer) => {
      host.authorize = () => answer;
      expect((await host.call('list', { scope: 'acme' })).status).toBe(403);
    },
  );

  it('does nothing when authorize fails', async () => {
    const scope = newScope();
    const receipt = await agent.propose(scope);
    host.authorize = () => Promise.reject(new Error('the directory is down'));
    expect((await host.call('approve', { scope, ...reasonlet(receipt) })).status).toBe(500);
    expect((await agent.stored(scope, receipt)).status).toBe('pending_review');
  });

  it('tells the page which actions are allowed, whether authorize answers or throws', async () => {
    host.scopes = () => ['acme'];
    host.authorize = (_, __, action) => {
      if (action === 'retire') throw new ForbiddenException();
      return action !== 'readRuns';
    };
    expect(await host.ask('session', { scope: 'acme' })).toEqual({
      scopes: ['acme'],
      actions: [
        'read',
        'readQuestions',
        'recall',
        'review',
        'feedback',
        'rename',
        'define',
        'edit',
        'readLessons',
        'writeLessons',
        'reviewLessons',
        'writeChecks',
        'reviewRules',
      ],
    });
  });

  it('finds nothing of another scope by its id', async () => {
    const [scope, other] = [newScope(), newScope()];
    const own = await agent.propose(scope, { graph: graphOf('own') });
    const foreign = await fill(other);
    const byId = OPERATIONS.filter(([, , inputFor]) => inputFor.length > 0);
    for (const [operation, , inputFor] of byId) {
      expect((await host.call(operation, { scope, ...inputFor(foreign) })).status).toBe(404);
    }
    const comparison = { scope, ...reasonlet(own), baseId: foreign.reasonletId };
    expect((await host.call('graph', comparison)).status).toBe(404);
  });

  it.each([
    [{ 'x-mnemosyne-console': '' }, 403],
    [{ 'sec-fetch-site': 'cross-site' }, 403],
    [{ 'sec-fetch-site': 'same-site' }, 403],
    [{ origin: 'http://elsewhere.test' }, 403],
    [{ origin: 'null' }, 403],
    [{ 'sec-fetch-site': 'same-origin', origin: 'https://proxy.test' }, 200],
  ])('answers a write with %j by %i', async (headers, status) => {
    const scope = newScope();
    const receipt = await agent.propose(scope);
    const response = await host.call('approve', { scope, ...reasonlet(receipt) }, headers);
    expect(response.status).toBe(status);
    expect((await agent.stored(scope, receipt)).status === 'active').toBe(status === 200);
  });

  it('accepts its own origin from a browser that sends no Sec-Fetch-Site', async () => {
    const { origin } = new URL(host.url);
    expect((await host.call('list', { scope: 'acme' }, { origin })).status).toBe(200);
  });
});
