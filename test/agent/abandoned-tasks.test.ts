import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { newScope } from '../support/fixtures.js';
import { soon } from '../support/lifecycle.js';
import { copyScope, newTask, outcome, play, storedText, useReplicas } from './agent-app.js';

const boot = useReplicas();
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

/** Dates the start of each execution in the scope to long ago, and its last change to `days` ago. */
async function age({ dataSource }, scope, days) {
  const set = (column, time) =>
    dataSource.query(`UPDATE mnemosyne.${column} = $2 WHERE scope = $1`, [scope, time]);
  await set('executions SET started_at', daysAgo(500));
  await set('open_runs SET saved_at', daysAgo(days));
}

describe.each(['leftoversEndedBefore', 'executionsEndedBefore'])('a prune by %s', (cutoff) => {
  it('takes the words of every task that nobody finished, as its dry run says', async () => {
    const [app, source, scope] = [await boot(), newScope(), newScope()];
    for (const task of 'abcde') await play(app, { scope: source, task }, ['refund']);
    await age(app, source, 40);
    await copyScope(app, source, scope);

    const policy = { scope, [cutoff]: daysAgo(30), batchSize: 2 };
    const foreseen = unwrap(await app.store.prune({ ...policy, dryRun: true }));
    expect(foreseen.executions + foreseen.leftovers.executions).toBe(5);
    expect(unwrap(await app.store.prune(policy))).toEqual(foreseen);
    expect(await storedText(app, scope)).not.toContain('kettle');
    expect(await storedText(app, source)).toContain('kettle');
    expect(await play(app, { scope, task: 'a' }, ['refund'])).toMatchObject({
      reason: 'task_finished',
    });
  });

  it.each([
    ['after the cutoff', 20, daysAgo(30)],
    ['within a day, whatever the cutoff', 0.9, soon()],
  ])('leaves a task whose last turn was %s', async (_, days, before) => {
    const [app, ticket] = [await boot(), newTask()];
    const { scope } = ticket;
    await play(app, ticket, ['refund']);
    await age(app, scope, days);
    unwrap(await app.store.prune({ scope, [cutoff]: before }));
    expect(await app.agent.finishTask({ ...ticket, outcome })).toMatchObject({ status: 'stored' });
  });

  it("leaves the host's own executions, however long they are idle", async () => {
    const [app, scope] = [await boot(), newScope()];
    const begun = { scope, provenance: { source: 'agent' }, position: null, idempotencyKey: 'a' };
    const { executionId } = unwrap(await app.executions.start(begun));
    await age(app, scope, 400);
    unwrap(await app.store.prune({ scope, [cutoff]: soon() }));
    expect(unwrap(await app.executions.get({ scope, executionId })).status).toBe('active');
  });
});
