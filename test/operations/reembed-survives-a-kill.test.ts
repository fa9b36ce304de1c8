import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import {
  expectMovedTo,
  expectServed,
  lesson,
  NEW,
  OLD,
  openTransaction,
  SWITCH_LOCK,
  teach,
  terminate,
  useFreshApp,
  useScript,
  waitingBackend,
  watched,
} from './support.js';

describeOnServer('a reembed that is killed', () => {
  const app = useFreshApp();
  const script = useScript('test/operations/dying-process.ts');

  // The process embeds 200 cues to a batch, and 500 old vectors are deleted to one.
  it.each([
    { phase: 'embedding', nth: 1, serving: OLD, left: { embedded: 510, deleted: 510 } },
    { phase: 'embedding', nth: 3, serving: OLD, left: { embedded: 110, deleted: 510 } },
    { phase: 'switching', nth: 1, serving: OLD, left: { embedded: 0, deleted: 510 } },
    { phase: 'cleaning', nth: 2, serving: NEW, left: { embedded: 0, deleted: 10 } },
  ])('at report $nth of $phase loses nothing, and a rerun does the rest', async (kill) => {
    const questions = await teach(app, 510);

    const { ended } = script.start([app.url, 'reembed', kill.phase, kill.nth]);

    expect(await ended).toMatchObject({ signal: 'SIGKILL', stderr: '' });
    const instance = await boot(app.dataSource, kill.serving.options);
    await expectServed(instance, kill.serving, questions.slice(0, 20));
    expect(unwrap(await app.migrator.reembed(NEW.options))).toEqual({
      ...kill.left,
      switched: true,
    });
    await expectMovedTo(app, NEW, questions);
  });

  it('in the middle of a batch stores none of that batch', async () => {
    const questions = await teach(app, 4);
    const blocker = await openTransaction(app);
    const blocked = watched(NEW, async (_, call) => {
      if (call === 2)
        await blocker.manager.query('LOCK TABLE mnemosyne.cue_sketches IN SHARE MODE');
    });

    const run = app.migrator.reembed({ ...blocked, batchSize: 2 });
    await terminate(await waitingBackend(app, 'store_next_vectors'));
    await blocker.commit();

    expect(await run).toMatchObject({ error: { code: 'Unavailable' } });
    expect(unwrap(await app.migrator.reembed(NEW.options)).embedded).toBe(2);
    await expectMovedTo(app, NEW, questions);
  });

  it('while it holds the lock for the switch leaves the old model serving', async () => {
    const questions = await teach(app, 3);
    const blocker = await openTransaction(app);
    const onProgress = ({ phase }) =>
      phase === 'switching' && blocker.manager.query('LOCK TABLE mnemosyne.cues');

    const run = app.migrator.reembed({ ...NEW.options, lockTimeoutMs: 60_000, onProgress });
    await terminate(await waitingBackend(app, 'switch_generation'));
    await blocker.commit();

    expect(await run).toMatchObject({ error: { code: 'Unavailable' } });
    await expectServed(app, OLD, questions);
    unwrap(await app.migrator.reembed(NEW.options));
    await expectMovedTo(app, NEW, questions);
  });

  it('while new cues are paused leaves a pause that runs out', async () => {
    const questions = await teach(app, 2);
    const writer = await openTransaction(app);
    unwrap(await app.store.remember(lesson('late'), { manager: writer.manager }));
    const { ended } = script.start([app.url, 'reembed', 'switching', 2]);
    await waitingBackend(app, SWITCH_LOCK);
    await writer.commit();
    expect(await ended).toMatchObject({ signal: 'SIGKILL' });

    expect(await app.store.remember(lesson('paused'))).toMatchObject({
      error: { code: 'Unavailable' },
    });
    await expectServed(app, OLD, questions);
    await app.dataSource.query(`
      UPDATE mnemosyne.settings SET value = value::float8 - 20 WHERE key = 'cues_paused_until'`);
    unwrap(await app.store.remember(lesson('20 seconds later')));

    unwrap(await app.migrator.reembed(NEW.options));
    await expectMovedTo(app, NEW, [...questions, 'late', '20 seconds later']);
  });
});
