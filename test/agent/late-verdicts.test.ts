import { expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useScript } from '../support/child-process.js';
import { payloadCodec } from '../support/codec.js';
import { describeOnServer } from '../support/database.js';
import { newScope, wordEmbedder } from '../support/fixtures.js';
import { soon } from '../support/lifecycle.js';
import { until } from '../support/locks.js';
import {
  copyScope,
  gate,
  intercept,
  outage,
  play,
  proceduresIn,
  storedText,
  useReplicas,
} from './agent-app.js';

const boot = useReplicas();
const down = () => Promise.reject(new Error('overloaded'));
const answer = 'Refunded to Ann, card 4111 1111 1111 1111.';
const textOf = async (result) => (await unwrap(await result).toArray()).join('');

/** Each test has a source of its own, so that it sweeps up no other test's runs. */
const judged = (source, queue = {}) => ({ source, success: 'evaluator', queue });

async function untilNoneActive({ executions }, scope, except = 0) {
  const active = async () => unwrap(await executions.list({ scope, status: 'active' })).items;
  await until(async () => (await active()).length === except);
}

/** A run that a replica left without a verdict as it shut down. */
async function leaveRun(scope, moduleOptions = {}) {
  const asked = gate();
  const evaluator = () => (asked.open(), new Promise(() => undefined));
  const app = await boot(judged(scope, { drainTimeoutMs: 1 }), { evaluator, ...moduleOptions });
  const report = play(app, { scope, subjectId: 'ann' }, ['refund'], { answer });
  await asked.opened;
  await app.module.close();
  return report;
}

it('leaves the verdict to another replica on shutdown, and keeps the guarded answer until then', async () => {
  const scope = newScope();
  const guard = ({ answer }) => ({ allow: true, answer: answer?.replace('Ann', 'NAME') });
  const { status, executionId } = await leaveRun(scope, { guard, payloadCodec });
  expect(status).toBe('deferred');

  const reader = await boot({}, { payloadCodec });
  const hers = () => textOf(reader.store.exportSubject({ scope, subjectId: 'ann' }));
  expect(await storedText(reader, scope)).not.toMatch(/Refunded|kettle/);
  expect(await hers()).toContain('Refunded to NAME, card [redacted].');

  const evaluator = jest.fn(() => ({ success: true }));
  await boot(judged(scope, { leaseMs: 200 }), { evaluator, payloadCodec });
  await untilNoneActive(reader, scope);
  expect(evaluator.mock.calls).toMatchObject([
    [{ answer: 'Refunded to NAME, card [redacted].', calls: [{ tool: 'refund' }] }, {}],
  ]);
  expect(unwrap(await reader.executions.get({ scope, executionId }))).toMatchObject({
    verdict: { success: true, by: 'evaluator' },
    question: null,
  });
  expect(await hers()).not.toContain('Refunded');
});

it('asks the evaluator, and not the success function of the replica that finds the run', async () => {
  const scope = newScope();
  await leaveRun(scope);
  const options = { ...judged(scope, { leaseMs: 200 }), success: () => false };
  const app = await boot(options, { evaluator: () => ({ success: true }) });
  await untilNoneActive(app, scope);
  expect(await proceduresIn(app, scope)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
});

it("looks for left-over runs through the host's tenants, past one that is down", async () => {
  const scope = newScope();
  await leaveRun(scope);
  const reader = await boot();
  const withTenant = (tenant, work) =>
    tenant === 'down' ? outage() : reader.dataSource.transaction(work);
  const options = judged(scope, { leaseMs: 200 });
  const ports = { evaluator: () => ({ success: true }), withTenant };

  const blind = await boot(options, ports);
  await until(() => blind.logs.length > 0);
  expect(blind.logs).toEqual([expect.stringMatching(/^Cannot look for runs.*scopes/)]);
  await boot(options, { ...ports, scopes: () => ['down', scope] });
  await untilNoneActive(reader, scope);
  expect(await proceduresIn(reader, scope)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
});

it('erases, prunes and copies a run that waits for its verdict', async () => {
  const [scope, erased, pruned] = [newScope(), newScope(), newScope()];
  await leaveRun(scope);
  const app = await boot();
  for (const copy of [erased, pruned]) await copyScope(app, scope, copy);
  unwrap(await app.store.eraseSubject({ scope: erased, subjectId: 'ann' }));
  unwrap(await app.store.prune({ scope: pruned, leftoversEndedBefore: soon() }));
  expect(await storedText(app, erased)).toBe('[]');
  expect(await storedText(app, pruned)).not.toMatch(/Refunded|kettle/);

  const copy = newScope();
  await copyScope(app, scope, copy);
  await boot(judged(scope, { leaseMs: 200 }), { evaluator: () => ({ success: true }) });
  await untilNoneActive(app, copy);
  expect(await proceduresIn(app, copy)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
});

it.each(['evaluator', 'embedder'])(
  'pays for one verdict after an outage of the %s',
  async (port) => {
    const scope = newScope();
    let isDown = true;
    const verdict = jest.fn(() => ({ success: true }));
    const { embed, model } = wordEmbedder();
    const unlessDown = (name, call) => (input) => (isDown && name === port ? down() : call(input));
    const app = await boot(judged(scope, { retries: 1, retryDelayMs: 1, leaseMs: 200 }), {
      evaluator: unlessDown('evaluator', verdict),
      embedder: { model, embed: unlessDown('embedder', embed) },
    });
    expect(await play(app, { scope }, ['refund'])).toMatchObject({ status: 'deferred' });
    isDown = false;
    await untilNoneActive(app, scope);
    expect(verdict).toHaveBeenCalledTimes(1);
    expect(await proceduresIn(app, scope)).toEqual([{ tools: 'refund', runs: 1, successes: 1 }]);
  },
);

it('pays for no verdict on a run that the embedder refuses', async () => {
  const scope = newScope();
  const evaluator = jest.fn();
  const embed = jest.fn(() => Promise.reject({ status: 400 }));
  const ports = {
    evaluator,
    embedder: { model: 'words', embed },
    ranking: { unrelatedSimilarity: 0 },
  };
  const app = await boot({ ...judged(scope), recall: { automatic: false } }, ports);
  expect(await play(app, { scope }, ['refund'])).toMatchObject({ status: 'dropped' });
  expect([embed.mock.calls.length, evaluator.mock.calls.length]).toEqual([1, 0]);
});

it('keeps other replicas from a run for as long as its judge takes', async () => {
  const scope = newScope();
  const verdict = gate();
  const evaluator = jest.fn(() => verdict.opened);
  const app = await boot(judged(scope, { leaseMs: 900 }), { evaluator });
  await boot(judged(scope, { leaseMs: 10 }), { evaluator });
  const renewal = jest.fn((query) => query());
  intercept(app, 'lease_agent_run', renewal);
  const report = play(app, { scope }, ['refund']);
  await until(() => renewal.mock.calls.length > 4);
  verdict.open({ success: true });
  expect(await report).toMatchObject({ status: 'stored' });
  expect(evaluator).toHaveBeenCalledTimes(1);
});

describeOnServer('after kill -9', () => {
  const runScript = useScript(new URL('killed-replica.process.ts', import.meta.url));
  const RUNS = 20;

  async function recoverFrom(judge, agentOptions, moduleOptions, waiting = 0) {
    const scope = newScope();
    await expect(runScript([boot.url(), scope, judge, RUNS])).rejects.toMatchObject({
      signal: 'SIGKILL',
    });
    const options = { ...agentOptions, queue: { leaseMs: 1_000 } };
    const [app] = await Promise.all([boot(options, moduleOptions), boot(options, moduleOptions)]);
    expect(await storedText(app, scope)).not.toContain('a value');
    await untilNoneActive(app, scope, waiting);
    expect(await storedText(app, scope)).not.toContain('Paid');
    return { app, scope };
  }

  it('two replicas finish what the evaluator had left, each run once', async () => {
    const evaluator = jest.fn(({ answer }) => ({ success: answer === 'Paid.' }));
    const { app, scope } = await recoverFrom('evaluator', { success: 'evaluator' }, { evaluator });
    expect(await proceduresIn(app, scope)).toMatchObject([{ runs: RUNS + 1, successes: RUNS + 1 }]);
    expect(evaluator).toHaveBeenCalledTimes(RUNS + 1);
  });

  it("a success function's runs wait for feedback, but for a task, which never had values", async () => {
    const success = jest.fn(() => true);
    const { app, scope } = await recoverFrom('function', { success }, {}, RUNS);
    expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 1 }]);
    expect(success).toHaveBeenCalledTimes(1);
  });
});

it.each([[['refund']], [[]]])(
  'drops a run with the steps %j as erased, if that happens before its verdict',
  async (steps) => {
    const scope = newScope();
    const evaluator = async () => {
      unwrap(await app.store.eraseSubject({ scope, subjectId: 'ann' }));
      return { success: true };
    };
    const app = await boot({ ...judged(scope), holdout: 0.5 }, { evaluator });

    expect(await play(app, { scope, subjectId: 'ann' }, steps, { answer })).toMatchObject({
      status: 'dropped',
      reason: 'InvalidState',
    });
  },
);
