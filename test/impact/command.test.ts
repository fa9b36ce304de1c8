import { expect, it } from '@jest/globals';
import { useScript } from '../operations/support.js';
import { useApp } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { addRuns } from './runs.js';

describeOnServer('mnemosyne impact', () => {
  const app = useApp();
  const cli = useScript('lib/cli/main.ts', 'bundle');
  const run = (...words) => cli.start(['impact', ...words], { DATABASE_URL: app.url }).ended;

  it('prints both groups, each difference with its interval, and one sentence', async () => {
    const advice = (followed) => [{ afterSteps: 0, followed }];
    await addRuns(app, 'acme', 'withMemory', { succeeded: 1, failed: 33, advice: advice(true) });
    await addRuns(app, 'acme', 'without', { succeeded: 7, failed: 27, tokens: 1_500 });
    await addRuns(app, 'acme', 'without', { failed: 2, holdout: 1, advice: advice(false) });

    const { code, stdout } = await run('--scope', 'acme', '--since', '1d', '--weeks');
    expect(code).toBe(0);
    expect(stdout.replace(/\d{4}-\d\d-\d\d/, 'YYYY-MM-DD')).toMatchInlineSnapshot(`
     "                        With memory  Without  Difference (95% interval)
     Runs                    34           34
       errored               0            0
       unjudged              0            0
     Success rate, %         2.9          20.6     -17.6 (-32.2 to -1.2)
     Tool calls              2.00         2.00     0.00 (0.00 to 0.00)
     Tool errors             1.00         1.00     0.00 (0.00 to 0.00)
     Tokens                  100          1,500    -1,400 (-1,400 to -1,400)
     Duration, ms            40           40       0 (0 to 0)
     Advised tool called, %  100.0        -

     Success rate, %     Runs  With memory  Without  Difference (95% interval)
     Week of YYYY-MM-DD  68    2.9          20.6     -17.6 (-32.2 to -1.2)

     Not compared: 2 runs in shadow mode. The advised tool was called in 0.0% of 2 advised steps.
     Memory hurts: with it, the success rate is 17.6 points lower (95% interval: 1.2 to 32.2).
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
