import { EventEmitter, once } from 'node:events';
import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { CronExpression, ScheduleModule, SchedulerRegistry } from '@nestjs/schedule';
import { Test } from '@nestjs/testing';
import type { TestingModule } from '@nestjs/testing';
import { MnemosyneModule, ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import { MnemosyneScheduleModule } from 'nestjs-mnemosyne/schedule';
import { useApp } from '../support/app.js';
import { createDatabase } from '../support/database.js';
import { capture, DIMENSIONS, newScope } from '../support/fixtures.js';

const app = useApp();
const replicas: TestingModule[] = [];
afterEach(() => Promise.all(replicas.splice(0).map((replica) => replica.close())));

const everythingFinished = (now) => ({ executionsEndedBefore: new Date(now.getTime() + 60_000) });
const scheduleOf = (overrides) => ({
  cron: CronExpression.EVERY_YEAR,
  cutoffs: everythingFinished,
  name: 'prune',
  ...overrides,
});
const scheduled = (overrides) => [
  ScheduleModule.forRoot(),
  MnemosyneScheduleModule.register(scheduleOf(overrides)),
];

async function startReplica(imports, options = {}) {
  const memory = { dimensions: DIMENSIONS, dataSource: app.dataSource, ...options };
  const module = await Test.createTestingModule({
    imports: [MnemosyneModule.forRoot(memory), ...imports],
  }).compile();

  const log = new EventEmitter();
  const lines: string[] = [];
  const record = (level) => (message, context) => {
    if (level === 'log' && context !== 'MnemosyneSchedule') return;
    log.emit('line', lines[lines.push(`${level}: ${message}`) - 1]);
  };
  module.useLogger({ log: record('log'), warn: record('warn'), error: record('error') });
  replicas.push(await module.init());

  const nextLine = async () => (await once(log, 'line'))[0];
  /** Fires the job now, and gives the next line of its log. */
  function tick() {
    const line = nextLine();
    module.get(SchedulerRegistry).getCronJob('prune').fireOnTick();
    return line;
  }
  return { module, lines, nextLine, tick };
}

async function scopeWithRuns(count) {
  const scope = newScope();
  for (let run = 0; run < count; run++) unwrap(await app.store.remember(capture(scope)));
  return scope;
}

const runsLeft = async (scope) => unwrap(await app.executions.list({ scope })).items.length;
const counts = (executions) => `leftovers=0 executions=${executions} cues=0 reasonlets=0`;

describe('a scheduled prune', () => {
  it('runs on its cron expression, with fresh cutoffs, in its scope only', async () => {
    const [scope, other] = [await scopeWithRuns(3), await scopeWithRuns(1)];
    const cutoffs = jest.fn(everythingFinished);
    const { nextLine } = await startReplica([
      ScheduleModule.forRoot(),
      MnemosyneScheduleModule.registerAsync({
        useFactory: async () => scheduleOf({ cron: CronExpression.EVERY_SECOND, cutoffs, scope }),
      }),
    ]);

    expect(await nextLine()).toBe(`log: Pruned ${counts(3)}`);
    expect([await runsLeft(scope), await runsLeft(other)]).toEqual([0, 1]);
    const [atBoot, atRun] = cutoffs.mock.calls.map(([now]) => now.getTime());
    expect(atRun).toBeGreaterThan(atBoot);
  });

  it('skips a tick while the last run is going', async () => {
    const replica = await startReplica(scheduled({ scope: await scopeWithRuns(2) }));

    replica.tick();
    expect(await replica.tick()).toMatch(/^warn: Skipped/);
    expect(await replica.nextLine()).toBe(`log: Pruned ${counts(2)}`);
    expect(await replica.tick()).toBe(`log: Pruned ${counts(0)}`);
  });

  it('shares the work among replicas', async () => {
    const scope = await scopeWithRuns(30);
    const fleet = [];
    while (fleet.length < 3) fleet.push(await startReplica(scheduled({ scope, batchSize: 2 })));
    // Nest has one logger for the process, so the last replica hears them all.
    const { lines, nextLine } = fleet.at(-1);

    fleet.forEach((replica) => replica.tick());
    while (lines.length < fleet.length) await nextLine();

    const pruned = lines.map((line) => Number(/^log: Pruned .*executions=(\d+)/.exec(line)?.[1]));
    expect(pruned.reduce((sum, count) => sum + count)).toBe(30);
    expect(await runsLeft(scope)).toBe(0);
  });

  it('finishes its batch at shutdown, and starts no other', async () => {
    const scope = await scopeWithRuns(6);
    const { module, lines, tick } = await startReplica(scheduled({ scope, batchSize: 2 }));
    const store = module.get(ReasonletStore);
    const prune = store.prune.bind(store);
    // Holds the run back until the shutdown has begun, so that its first batch is its last.
    const shutdown = new EventEmitter();
    store.prune = (...args) => once(shutdown, 'begun').then(() => prune(...args));

    tick();
    const closing = replicas.pop()!.close();
    setImmediate(() => shutdown.emit('begun'));
    await closing;

    expect(lines).toEqual([`log: Stopped for shutdown, after ${counts(2)}`]);
    expect(await runsLeft(scope)).toBe(4);
  });

  it('stays out of the ambient transaction', async () => {
    const currentManager = jest.fn(() => null);
    const replica = await startReplica(scheduled({ scope: newScope() }), { currentManager });

    expect(await replica.tick()).toMatch(/^log: Pruned/);
    expect(currentManager).not.toHaveBeenCalled();
  });

  it('logs a failed result and a thrown error, and runs again', async () => {
    const { dataSource, drop } = await createDatabase();
    const cutoffs = jest.fn(everythingFinished);
    const replica = await startReplica(scheduled({ cutoffs }), { dataSource });

    const failure = await replica.tick().finally(drop);
    expect(failure).toMatch(/^error: Prune failed with Unavailable: schema not migrated/);
    cutoffs.mockImplementation(() => {
      throw new Error('no policy today');
    });
    expect(await replica.tick()).toBe('error: Error: no policy today');
  });

  it.each([
    ['a sign error', { cutoffs: () => ({ cuesCreatedBefore: new Date('2999') }) }, 'in the future'],
    ['no cutoff', { cutoffs: () => ({}) }, 'at least one'],
    ['an undefined scope', { scope: undefined }, 'scope'],
    ['a misspelt option', { scop: 'acme' }, '"scop"'],
    ['a bad cron expression', { cron: 'nightly' }, /alias|fields/i],
    ['an unknown time zone', { timeZone: 'Mars/Olympus' }, /timezone/i],
  ])('stops the boot on %s', async (_, overrides, message) => {
    await expect(startReplica(scheduled(overrides))).rejects.toThrow(message);
  });

  it('stops the boot when nothing would run it', async () => {
    const [, withoutScheduler] = scheduled({});
    await expect(startReplica([withoutScheduler])).rejects.toThrow('ScheduleModule.forRoot()');
  });
});
