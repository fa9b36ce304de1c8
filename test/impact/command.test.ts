import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useScript } from '../operations/support.js';
import { useApp } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { addRuns, recordOf } from './runs.js';

describeOnServer('mnemosyne impact', () => {
  const app = useApp();
  const cli = useScript('lib/cli/main.ts', 'bundle');
  const run = (...words) => cli.start(['impact', ...words], { DATABASE_URL: app.url }).ended;

  it('prints both groups, each difference with its interval, and one sentence', async () => {
    const advice = (followed) => [{ afterSteps: 0, followed }];
    await addRuns(app, 'acme', 'withMemory', { succeeded: 4, failed: 30, advice: advice(true) });
    await addRuns(app, 'acme', 'without', { succeeded: 27, failed: 7, tokens: 1_500 });
    await addRuns(app, 'acme', 'without', { failed: 2, holdout: 1, advice: advice(false) });
    const started = await app.executions.start({
      scope: 'acme',
      provenance: { source: 'test' },
      position: 0,
    });
    const record = recordOf('without', { bucket: 99, errored: true });
    unwrap(await app.executions.cancel({ scope: 'acme', ...unwrap(started), record }));

    const { code, stdout } = await run('--scope', 'acme', '--since', '1d', '--weeks');
    expect(code).toBe(0);
    expect(stdout.replace(/\d{4}-\d\d-\d\d/, 'YYYY-MM-DD')).toMatchInlineSnapshot(`
     "                        With memory  Without  Difference (95% interval)
     Runs                    34           35
       errored               0            1
       unjudged              0            0
     Success rate, %         11.8         79.4     -67.6 (-100.0 to -17.1)
     Model calls             -            -        -
     Tool calls              2.00         2.00     0.00 (0.00 to 0.00)
       prefetched            0.00         0.00     0.00 (0.00 to 0.00)
     Held calls              0.00         0.00     0.00 (0.00 to 0.00)
     Tool errors             1.00         1.00     0.00 (0.00 to 0.00)
     Tokens                  100          1,500    -1,400 (-1,400 to -1,400)
     Duration, ms            40           40       0 (0 to 0)
     Advised tool called, %  100.0        -

     Success rate, %     Runs  With memory  Without  Difference (95% interval)
     Week of YYYY-MM-DD  69    11.8         79.4     -67.6 (-100.0 to -17.1)

     The figures leave out 1 run without a verdict. The success rate's interval allows for any outcome of those.
     Not compared: 2 runs in shadow mode. The advised tool was called in 0.0% of 2 advised steps.
     Memory hurts: with it, the success rate is 67.6 points lower (95% interval: 17.1 to 100.0).
     "
    `);
  });

  it('says when there is nothing to compare', async () => {
    expect(await run('--scope', 'empty')).toMatchObject({
      code: 0,
      stdout: 'There is nothing to compare: no run was made under a holdout.\n',
    });
  });
});
