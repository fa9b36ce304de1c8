import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { newScope } from '../support/fixtures.js';
import { copyScope, play, proceduresIn, QUESTION, storedText, useReplicas } from './agent-app.js';

const boot = useReplicas();

it('offers no step whose tool returned an error', async () => {
  const app = await boot();
  const scope = newScope();
  const missed = { tool: 'track_parcel', output: 'Error: no such parcel' };
  await play(app, { scope }, [missed, 'find_order', 'refund']);
  const { prompt } = await play(app, { scope }, []);
  expect(prompt).toContain(': find_order(orderId), then refund(orderId).');
});

it('shows a return as a step, and a repeat as a mark on the same procedure', async () => {
  const app = await boot();
  const scope = newScope();
  await play(app, { scope }, ['find_order', 'refund', 'find_order']);
  await play(app, { scope }, ['find_order', 'find_order', 'refund', 'find_order']);
  expect((await play(app, { scope }, [])).prompt).toContain(
    ': find_order(orderId) (as often as needed), then refund(orderId), then find_order(orderId).',
  );
  expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 2 }]);
});

const tools = { http_request: ['method', 'path'] };
const stepName = ({ input }) => `${input.method} ${input.path}`;
const http = (method, path) => ({ tool: 'http_request', input: { method, path } });

it('splits a generic tool by stepName, and offers its steps to an agent that has the tool', async () => {
  const app = await boot({ stepName });
  const scope = newScope();
  const refund = (order) => [http('GET', `/orders/${order}`), http('POST', '/refunds')];
  const first = await play(app, { scope }, refund(1001), { tools });
  const second = await play(app, { scope }, refund(2002), { tools });
  const other = await play(app, { scope }, [http('DELETE', '/accounts')], { tools });

  expect(second.prompt).toContain(
    ': http_request(method, path) for "GET /orders/*", then http_request(method, path) for "POST /refunds".',
  );
  expect(second.reasonletId).toBe(first.reasonletId);
  expect(other.kind).toBe('new_reasonlet');
  expect((await play(app, { scope }, [])).prompt).toBeUndefined();
});

it.each([
  [undefined, 'execution_only'],
  [{ stepName: 'POST /refunds' }, 'execution_only'],
  [{ stepName: 'DELETE /accounts' }, 'new_reasonlet'],
])('matches a named step with a defined node that has %j', async (properties, kind) => {
  const app = await boot({ stepName });
  const scope = newScope();
  const node = { id: 'n', type: 'tool', tool: 'http_request', ...(properties && { properties }) };
  const graph = { nodes: [node], edges: [] };
  unwrap(await app.memory.define({ scope, key: 'k', name: 'k', graph, questions: [QUESTION] }));
  expect(await play(app, { scope }, [http('POST', '/refunds')], { tools })).toMatchObject({ kind });
});

it("keeps the run when the host's functions throw, and logs none of it", async () => {
  const fail = () => {
    throw new Error('the kettle');
  };
  const app = await boot({ stepName: fail, toolFailed: fail });
  const scope = newScope();
  await play(app, { scope }, [{ tool: 'find_order', output: { ok: false } }, 'refund']);
  expect(await proceduresIn(app, scope)).toMatchObject([{ tools: 'refund' }]);
  expect(app.logs.join()).toMatch(/toolFailed.*stepName/);
  expect(app.logs.join()).not.toContain('kettle');
});

it.each([true, false])(
  'learns a renamed argument and keeps the record, with automatic recall: %s',
  async (automatic) => {
    const [app, reader] = [await boot({ recall: { automatic } }), await boot()];
    const scope = newScope();
    await play(app, { scope }, [{ tool: 'refund', input: { orderId: 1, reason: 'broken' } }]);
    const tools = { refund: ['order_id', 'reason'] };
    const shownIn = async (scope) =>
      /called refund\((.*)\)/
        .exec((await play(reader, { scope }, [], { tools })).prompt)[1]
        .split(', ');

    const shown = [];
    for (let run = 0; run < 5; run++) {
      await play(app, { scope }, [{ tool: 'refund', input: { order_id: 1 } }], { tools });
      shown.push(await shownIn(scope));
    }
    expect(shown).toEqual([...Array(4).fill(['order_id', 'reason']), ['order_id']]);
    expect(await proceduresIn(app, scope)).toEqual([{ tools: 'refund', runs: 6, successes: 6 }]);
    const copy = newScope();
    await copyScope(app, scope, copy);
    expect(await shownIn(copy)).toEqual(['order_id']);
  },
);

it("leaves no argument names of a person's retired graph after their erase", async () => {
  const app = await boot();
  const scope = newScope();
  const properties = { arguments: ['ann@example.com'] };
  const graph = { nodes: [{ id: 'n', type: 'tool', tool: 'refund', properties }], edges: [] };
  const run = { outcome: { success: true }, provenance: { source: 'desk', subjectId: 'ann' } };
  const { reasonletId } = unwrap(
    await app.memory.remember({ scope, question: QUESTION, graph, ...run }),
  );
  expect(await play(app, { scope }, ['refund'])).toMatchObject({ reasonletId });
  unwrap(await app.memory.retire({ scope, reasonletId }));
  unwrap(await app.memory.eraseSubject({ scope, subjectId: 'ann' }));
  expect(await storedText(app, scope)).not.toContain('ann@');
});
