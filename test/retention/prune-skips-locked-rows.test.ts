import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { daysAgo, everyCutoff, pruned, soon, tenant } from '../support/lifecycle.js';
import { holdOpen, untilBlocked } from '../support/locks.js';
import { failure } from '../support/results.js';

describeOnServer('a prune beside other transactions', () => {
  // A prune that waits fails here, and does not hang.
  const app = useApp({ timeouts: { maintenanceMs: 20_000 } });

  async function twoProcedures() {
    const acme = tenant(app);
    const build = async (tool) => {
      const { reasonletId } = await acme.remember(tool);
      return { reasonletId, ...(await acme.completed({ reasonletId }, 2)) };
    };
    return { acme, held: await build('held'), free: await build('free') };
  }

  const ON_EXECUTION = [
    ['executions', 'id = $1'],
    ['positions', 'execution_id = $1'],
    ['inputs', 'execution_id = $1 AND ordinal = 1'],
  ].map((row) => [...row, 'executionId']);
  const onReasonlet = (table) => [table, 'reasonlet_id = $1', 'reasonletId'];
  const ON_CUE = ['cues', 'cue_vectors', 'cue_sketches'].map(onReasonlet);
  const ON_REASONLET = [['reasonlets', 'id = $1', 'reasonletId'], onReasonlet('metrics')];

  describe.each([
    ['leftoversEndedBefore', ON_EXECUTION, (report) => report.leftovers.inputs, [2, 2]],
    ['executionsEndedBefore', ON_EXECUTION, (report) => report.executions, [3, 1]],
    ['cuesCreatedBefore', ON_CUE, (report) => report.cues, [1, 1]],
    [
      'reasonletsUnusedSince',
      [...ON_EXECUTION, ...ON_CUE, ...ON_REASONLET],
      (report) => report.reasonlets,
      [1, 1],
    ],
  ])('%s', (cutoff, rows, countOf, counts) => {
    it.each(rows)(
      'skips a held row of %s, and the next prune takes it',
      async (table, where, key) => {
        const { acme, held } = await twoProcedures();
        const prune = () => acme.prune({ [cutoff]: soon(), batchSize: 1 });
        const holder = await holdOpen(app.dataSource, (manager) =>
          manager.query(
            `SELECT FROM mnemosyne.${table} WHERE ${where} AND scope = $2 FOR KEY SHARE`,
            [held[key], acme.scope],
          ),
        );
        const first = await prune().finally(holder.commit);
        expect([countOf(first), countOf(await prune())]).toEqual(counts);
      },
    );
  });

  it('skips a child whose parent is being reopened, and a parent whose child is stepping', async () => {
    const acme = tenant(app);
    const reopened = await acme.failed();
    await acme.completed({ parentExecutionId: reopened.executionId });
    const stepping = await acme.start({ parentExecutionId: (await acme.completed()).executionId });
    const holder = await holdOpen(app.dataSource, async (manager) => {
      unwrap(await app.executions.reopen(reopened, { manager }));
      unwrap(
        await app.executions.step({ ...stepping, ordinal: 0, input: 1, position: 1 }, { manager }),
      );
    });
    expect(await acme.prune({ executionsEndedBefore: soon() }).finally(holder.commit)).toEqual(
      pruned(),
    );
    expect(await acme.prune({ executionsEndedBefore: soon() })).toEqual(pruned({ executions: 1 }));
  });

  it.each([
    ["its parent's Reasonlet", 'reasonlets', 'above'],
    ["its parent's parent", 'executions', 'grandparent'],
    ["its child's Reasonlet", 'reasonlets', 'below'],
  ])('skips an execution while %s is held', async (_, table, which) => {
    const acme = tenant(app);
    const [above, below] = [
      (await acme.define('a')).reasonletId,
      (await acme.define('b')).reasonletId,
    ];
    const grandparent = (await acme.start()).executionId;
    const parent = await acme.start({ reasonletId: above, parentExecutionId: grandparent });
    const due = await acme.completed({ parentExecutionId: parent.executionId });
    await acme.age(2);
    unwrap(await app.executions.cancel(parent));
    await acme.completed({ reasonletId: below, parentExecutionId: due.executionId });

    const prune = () =>
      acme.prune({ leftoversEndedBefore: soon(), executionsEndedBefore: daysAgo(1) });
    const id = { above, below, grandparent }[which];
    const holder = await holdOpen(app.dataSource, (manager) =>
      manager.query(`SELECT FROM mnemosyne.${table} WHERE (id, scope) = ($1, $2) FOR UPDATE`, [
        id,
        acme.scope,
      ]),
    );
    const first = await prune().finally(holder.commit);
    expect([first.leftovers.executions, first.executions, (await prune()).executions]).toEqual([
      3, 0, 1,
    ]);
  });

  it('locks no row of another scope', async () => {
    const [{ acme }, other] = [await twoProcedures(), await twoProcedures()];
    const pruning = await holdOpen(app.dataSource, (manager) =>
      acme.prune(everyCutoff(soon()), { manager }),
    );
    expect(await other.acme.prune(everyCutoff(soon())).finally(pruning.commit)).toEqual(
      pruning.value,
    );
    expect(pruning.value.reasonlets).toBe(2);
  });

  it('makes feedback that waited for it NotFound', async () => {
    const { acme, held } = await twoProcedures();
    const pruning = await holdOpen(app.dataSource, (manager) =>
      acme.prune({ executionsEndedBefore: soon() }, { manager }),
    );
    const feedback = app.store.recordFeedback({ ...acme.ref(held), worked: false });
    await untilBlocked(app.dataSource);
    await pruning.commit();
    expect(await feedback).toEqual(failure('NotFound'));
  });
});
