import { fork } from 'node:child_process';
import { once } from 'node:events';
import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { DIMENSIONS } from '../support/fixtures.js';
import { tenant } from '../support/lifecycle.js';
import { holdOpen, untilBlocked } from '../support/locks.js';

describeOnServer('a worker that is killed in mid-step', () => {
  const app = useApp();

  function startWorker(job) {
    const assignment = JSON.stringify({ ...job, url: app.url, dimensions: DIMENSIONS });
    return fork(new URL('worker.ts', import.meta.url), [assignment], {
      execArgv: ['--import', 'tsx'],
    });
  }

  it('is resumed by another, with no gap and no repeat, and counts as one run', async () => {
    const acme = tenant(app);
    const { reasonletId } = await acme.define('add');
    const job = { scope: acme.scope, reasonletId, steps: 20 };

    // The worker pauses after five steps, so that its sixth can be caught inside the database.
    const first = startWorker(job);
    const [run] = await once(first, 'message');
    const held = await holdOpen(app.dataSource, (manager) =>
      manager.query('LOCK mnemosyne.inputs'),
    );
    first.send('go on');
    await untilBlocked(app.dataSource);
    first.kill('SIGKILL');
    expect(await once(first, 'exit')).toEqual([null, 'SIGKILL']);
    await held.commit();

    const second = startWorker(job);
    expect(await once(second, 'exit')).toEqual([0, null]);

    const log = unwrap(await app.executions.inputs(run)).map(({ input }) => Object(input));
    expect(log.map(({ ordinal }) => ordinal)).toEqual([...Array(20).keys()]);
    expect([log[4].pid, log[6].pid]).toEqual([first.pid, second.pid]);
    expect(await acme.execution(run)).toMatchObject({ status: 'completed', result: 190 });
    expect(await acme.records('execution')).toHaveLength(1);
    expect(await acme.metrics({ reasonletId })).toMatchObject({ runs: 1, successes: 1 });
  });
});
