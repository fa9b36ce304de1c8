import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { cosine, graphOf } from '../support/fixtures.js';
import {
  expectMovedTo,
  expectServed,
  lesson,
  modelNamed,
  nearest,
  NEW,
  OLD,
  teach,
  useFreshApp,
  watched,
} from './support.js';

const down = () => Promise.reject(new Error('down'));

describe('reembed', () => {
  const app = useFreshApp();

  it('moves every cue, and reports its progress', async () => {
    const questions = await teach(app, 5);
    const seen: string[] = [];
    const onProgress = ({ phase, done, total }) => seen.push(`${phase} ${done}/${total}`);

    const report = unwrap(await app.migrator.reembed({ ...NEW.options, batchSize: 3, onProgress }));

    expect(report).toEqual({ embedded: 5, deleted: 5, switched: true });
    expect(seen).toEqual([
      'embedding 0/5',
      'embedding 3/5',
      'embedding 5/5',
      'switching 5/5',
      'cleaning 0/5',
      'cleaning 5/5',
    ]);
    await expectMovedTo(app, NEW, questions);
  });

  it.each([
    [NEW, 'has dimensions 64, but the database holds vectors of 96'],
    [
      modelNamed('same length', 64),
      'embeds with "old", but the database holds vectors of "same length"',
    ],
  ])('makes an instance on the old model refuse (%#)', async (model, message) => {
    const questions = await teach(app, 2);
    unwrap(await app.migrator.reembed(model.options));

    const refusal = { error: { code: 'Unavailable', message: expect.stringContaining(message) } };
    expect(await app.store.remember(lesson('too late'))).toMatchObject(refusal);
    expect(await app.memory.recall({ scope: 'acme', question: 'question 0' })).toMatchObject(
      refusal,
    );
    await expectMovedTo(app, model, questions);
  });

  it('mixes in no vectors of an unnamed model, once their length says nothing', async () => {
    const unnamed = await boot(app.dataSource, { dimensions: 64, embedder: undefined });
    const exported = async () =>
      unwrap(await unnamed.store.exportScope({ scope: 'acme' })).toArray();
    const questions = await teach(unnamed, 2);
    const before = await exported();
    const model = modelNamed('same length', 64);
    unwrap(await app.migrator.reembed(model.options));

    const refusal = { code: 'Unavailable', message: expect.stringContaining('set the embedder') };
    const query = { scope: 'acme', embedding: OLD.vector('question 0'), limit: 1 };
    expect(await unnamed.store.remember(lesson('too late'))).toMatchObject({ error: refusal });
    expect(await unnamed.store.search(query)).toMatchObject({ error: refusal });
    expect(await unnamed.store.importScope({ scope: 'old', source: before })).toMatchObject({
      error: { code: 'Validation', message: expect.stringContaining('names no model') },
    });
    await expectMovedTo(app, model, questions);

    const source = await exported();
    expect(unwrap(await unnamed.store.importScope({ scope: 'new', source })).cues).toBe(2);
  });

  it('runs from an instance that is already set up for the new model', async () => {
    const questions = await teach(app, 2);
    const next = await boot(app.dataSource, NEW.options);
    expect(unwrap(await next.migrator.status()).ready).toBe(false);

    unwrap(await next.migrator.reembed(NEW.options));

    expect(unwrap(await next.migrator.status())).toMatchObject({
      ready: true,
      model: 'new',
      nextModel: null,
    });
    expect(unwrap(await next.migrator.migrate()).applied).toEqual([]);
    await expectServed(next, NEW, questions);
  });

  it('serves the old model meanwhile, and takes in writes and erasures', async () => {
    const questions = await teach(app, 4);
    const provenance = { source: 'test', subjectId: 'ada' };
    unwrap(await app.store.remember(lesson('erased', { provenance })));
    unwrap(await app.store.remember(lesson('erased', { scope: 'gone' })));
    const during = watched(NEW, async (texts, call) => {
      await expectServed(app, OLD, questions);
      if (call > 1) return;
      expect(texts).toContain('erased');
      unwrap(await app.store.remember(lesson('written meanwhile')));
      unwrap(await app.store.eraseSubject({ scope: 'acme', subjectId: 'ada' }));
      unwrap(await app.store.eraseScope({ scope: 'gone' }));
    });

    unwrap(await app.migrator.reembed(during));

    await expectMovedTo(app, NEW, [...questions, 'written meanwhile']);
  });

  it.each([1, 5])(
    'finishes though %i cue(s) arrive during every call of the model',
    async (writes) => {
      const questions = await teach(app, 6);
      const refusals = new Set();
      const busy = watched(NEW, async (_, call) => {
        await expectServed(app, OLD, ['question 0']);
        for (let index = 0; index < writes; index++) {
          const question = `call ${call}, write ${index}`;
          const result = await app.store.remember(lesson(question));
          if (result.ok) questions.push(question);
          else refusals.add(`${result.error.code}: ${result.error.message}`);
        }
      });

      unwrap(await app.migrator.reembed({ ...busy, batchSize: 2 }));

      expect([...refusals]).toEqual([
        'Unavailable: the database is switching to another embedding model',
      ]);
      await expectMovedTo(app, NEW, questions);
      const { memory } = await boot(app.dataSource, NEW.options);
      const { embedding, ...after } = lesson('after the switch');
      expect((await memory.remember(after)).ok).toBe(true);
    },
  );

  it('takes new cues again at once if the model fails while they are paused', async () => {
    await teach(app, 1);
    const failing = watched(NEW, (_, call) =>
      call === 1 ? app.store.remember(lesson('late')) : down(),
    );

    expect(await app.migrator.reembed(failing)).toMatchObject({ error: { code: 'Unavailable' } });

    expect((await app.store.remember(lesson('later'))).ok).toBe(true);
  });

  it.each([
    ['before', 1],
    ['after', 2],
  ])('follows reviews made %s the new vectors are stored', async (_, atCall) => {
    const pending = async (question) => {
      const { reasonletId } = unwrap(
        await app.store.remember(lesson(question), { requireReview: true }),
      );
      return { scope: 'acme', reasonletId };
    };
    const [approved, rejected] = [await pending('approved'), await pending('rejected')];
    await pending('still waiting');
    const { reasonletId } = unwrap(await app.store.remember(lesson('inherited')));
    unwrap(await app.store.remember(lesson('heir', { parentId: reasonletId })));
    unwrap(await app.store.remember(lesson('second batch', { scope: 'zebra' })));
    const reviewing = watched(NEW, async (_texts, call) => {
      if (call !== atCall) return;
      unwrap(await app.store.approve(approved));
      unwrap(await app.store.reject(rejected));
      unwrap(await app.store.retire({ scope: 'acme', reasonletId }));
    });

    unwrap(await app.migrator.reembed({ ...reviewing, batchSize: 5 }));

    const next = await boot(app.dataSource, NEW.options);
    const all = unwrap(
      await next.store.search({ scope: 'acme', embedding: NEW.vector('x'), limit: 9 }),
    );
    expect(all.map(({ reasonlet }) => reasonlet.graph.nodes[0]?.tool).sort()).toEqual([
      'approved',
      'heir',
    ]);
    expect(await nearest(next, NEW, 'inherited')).toMatchObject({
      reasonlet: { graph: graphOf('heir') },
      similarity: expect.closeTo(1, 4),
    });
  });

  it("puts each cue's redundancy on the new model's scale", async () => {
    const graph = graphOf('refund');
    for (const question of ['a', 'b', 'c'])
      unwrap(await app.store.remember(lesson(question, { graph })));

    unwrap(await app.migrator.reembed(NEW.options));

    const { store } = await boot(app.dataSource, NEW.options);
    const lines = await unwrap(await store.exportScope({ scope: 'acme' })).toArray();
    const cues = lines.map((line) => JSON.parse(line)).filter(({ type }) => type === 'cue');
    const between = (a, b) => cosine(NEW.vector(a), NEW.vector(b));
    expect(cues.map(({ redundancy }) => redundancy)).toEqual([
      -1,
      expect.closeTo(between('b', 'a'), 4),
      expect.closeTo(Math.max(between('c', 'a'), between('c', 'b')), 4),
    ]);
  });

  it('can leave the switch to a later run, which embeds only what is new', async () => {
    const questions = await teach(app, 3);
    const prepared = unwrap(await app.migrator.reembed({ ...NEW.options, switchOver: false }));
    expect(prepared).toEqual({ embedded: 3, deleted: 0, switched: false });
    expect(unwrap(await app.migrator.status())).toMatchObject({
      ready: true,
      model: 'old',
      nextModel: 'new',
    });
    unwrap(await app.store.remember(lesson('new since')));

    expect(unwrap(await app.migrator.reembed(NEW.options))).toEqual({
      embedded: 1,
      deleted: 4,
      switched: true,
    });
    await expectMovedTo(app, NEW, [...questions, 'new since']);
  });

  it.each([
    ['yet another model', modelNamed('third', 96)],
    ['the current model', OLD],
  ])('gives up an unfinished move for %s', async (_, model) => {
    const questions = await teach(app, 3);
    unwrap(await app.migrator.reembed({ ...NEW.options, switchOver: false }));

    unwrap(await app.migrator.reembed(model.options));

    await expectMovedTo(app, model, questions);
  });

  it('stops a run that a later one took over from, and mixes in none of its vectors', async () => {
    const questions = await teach(app, 4);
    const third = modelNamed('third', 96);
    const overtaken = watched(NEW, async (_, call) => {
      if (call === 2) unwrap(await app.migrator.reembed({ ...third.options, switchOver: false }));
    });

    const result = await app.migrator.reembed({ ...overtaken, batchSize: 2 });

    expect(result).toMatchObject({ error: { code: 'InvalidState' } });
    unwrap(await app.migrator.reembed(third.options));
    await expectMovedTo(app, third, questions);
  });

  it('lets two runs for one model both finish, storing each vector once', async () => {
    const questions = await teach(app, 30);
    const run = async () => unwrap(await app.migrator.reembed({ ...NEW.options, batchSize: 4 }));

    const [first, second] = await Promise.all([run(), run()]);

    expect(first.embedded + second.embedded).toBe(30);
    await expectMovedTo(app, NEW, questions);
  });

  it.each([
    [{ dimensions: 97 }, 'Unavailable', 'must have 97 values, but has 96'],
    [{ embedder: { model: 'typo', embed: down } }, 'Unavailable', 'the embedder failed'],
    [{ dimensions: 4001 }, 'Validation', 'dimensions'],
    [{ embedder: { model: 'no embed' } }, 'Validation', 'embedder'],
  ])('refuses %j, and keeps the move under way', async (mistake: object, code, message) => {
    await teach(app, 2);
    unwrap(await app.migrator.reembed({ ...NEW.options, switchOver: false }));

    const result = await app.migrator.reembed({ ...NEW.options, ...mistake });

    expect(result).toMatchObject({ error: { code, message: expect.stringContaining(message) } });
    expect(unwrap(await app.migrator.reembed(NEW.options)).embedded).toBe(0);
  });

  it("opens sealed cues with their owner's key, and refuses without the codec", async () => {
    const payloadCodec = {
      encode: (text, owner) =>
        btoa(JSON.stringify({ [`${owner.scope} ${owner.subjectId}`]: text })),
      decode: (text, owner) => JSON.parse(atob(text))[`${owner.scope} ${owner.subjectId}`],
    };
    const sealing = await boot(app.dataSource, { ...OLD.options, payloadCodec });
    const provenance = { source: 'test', subjectId: 'ada' };
    const { reasonletId } = unwrap(await sealing.store.remember(lesson('sealed', { provenance })));
    const [{ id }] = await app.dataSource.query('SELECT id FROM mnemosyne.cues');
    unwrap(await app.store.remember(lesson('plain')));

    expect(await app.migrator.reembed(NEW.options)).toMatchObject({
      error: {
        message: `a cue of procedure ${reasonletId} (id ${id} in mnemosyne.cues): the payload is encoded: set payloadCodec`,
      },
    });
    unwrap(await sealing.migrator.reembed(NEW.options));

    await expectMovedTo(app, NEW, ['sealed', 'plain']);
  });

  it("throws the signal's reason, and resumes", async () => {
    const questions = await teach(app, 4);
    const controller = new AbortController();
    const stopping = watched(NEW, (_, call) => call === 2 && controller.abort(new Error('stop')));

    const run = app.migrator.reembed({ ...stopping, batchSize: 3 }, { signal: controller.signal });

    await expect(run).rejects.toThrow('stop');
    expect(unwrap(await app.migrator.reembed(NEW.options)).embedded).toBe(1);
    await expectMovedTo(app, NEW, questions);
  });
});
