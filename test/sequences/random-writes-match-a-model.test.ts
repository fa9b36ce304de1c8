import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { MnemosyneException, unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { seededRandom, vectorOf } from '../support/fixtures.js';
import { daysAgo, everyCutoff, soon, tenant, toRecords } from '../support/lifecycle.js';
import { LifecycleModel } from './lifecycle.model.js';
import { writesOn } from './writes.js';

const app = useApp();

const SEQUENCES = Number(process.env.MNEMOSYNE_TEST_SEQUENCES ?? 20);
const DAYS_PER_TICK = 10;

const WEIGHTS = {
  ...{ remember: 12, rememberMany: 2, recordExecution: 4, recordFeedback: 5, define: 7 },
  ...{ approve: 4, reject: 1, retire: 4, start: 10, step: 6, complete: 3, fail: 4, cancel: 1 },
  ...{ reopen: 3, moveTo: 5, prune: 5, eraseSubject: 3, eraseScope: 1, restore: 1, wait: 3 },
};

const steps = fc.tuple(
  fc.oneof(
    ...Object.entries(WEIGHTS).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) })),
  ),
  fc.noBias(fc.noShrink(fc.nat())),
);

/** Calls the store. A prune's cutoffs become dates, and its dry run must agree with it. */
async function write(name, input, options, now) {
  if (name === 'rememberMany') return (await app.store.rememberMany([input], options))[0];
  if (name !== 'prune')
    return (name in app.store ? app.store : app.executions)[name](input, options);

  const toDate = (time) => (time > now ? soon() : daysAgo((now - time + 0.5) * DAYS_PER_TICK));
  const policy = { ...input };
  for (const key of Object.keys(everyCutoff(null)))
    if (input[key] !== undefined) policy[key] = toDate(input[key]);
  const foretold = await app.store.prune({ ...policy, dryRun: true });
  expect(await app.store.prune(policy)).toEqual(foretold);
  return foretold;
}

function predict(model, name, ...args) {
  try {
    const value = model[name === 'rememberMany' ? 'remember' : name](...args);
    return { ok: true, ...(value && { value }) };
  } catch (error) {
    if (error instanceof MnemosyneException) return { ok: false, error: { code: error.code } };
    throw error;
  }
}

function expectState(records, model) {
  for (const [type, rows] of Object.entries<{ id?: string }[]>(model.state())) {
    // The model leaves out of a row what it cannot predict.
    const fieldsOf = ({ id }) => Object.keys(rows.find((row) => row.id === id) ?? rows[0] ?? {});
    const sorted = (list) => list.map((row) => JSON.stringify(row, fieldsOf(row))).sort();
    expect({ [type]: sorted(records.filter((row) => row.type === type)) }).toEqual({
      [type]: sorted(rows),
    });
  }
}

/** A search gives only active versions, and among them the one in force under each key. */
async function expectInForceFound(scope, model) {
  const hits = unwrap(await app.store.search({ scope, embedding: vectorOf('any'), limit: 200 }));
  const active = model.reasonlets.filter(({ status }) => status === 'active');
  const inForce = active.filter(
    (each) => each.key && model.cues.some((cue) => cue.reasonlet === each && !cue.provisional),
  );
  const found = hits.map(({ reasonlet }) => reasonlet.id);

  expect(active.map(({ id }) => id)).toEqual(expect.arrayContaining(found));
  expect(found).toEqual(expect.arrayContaining(inForce.map(({ id }) => id)));
}

it(
  'agrees with an in-memory model after every write of random sequences',
  async () => {
    const succeeded = new Set();

    async function play(acme, model, name, seed) {
      const { scope } = acme;
      if (name === 'wait') {
        await acme.age(DAYS_PER_TICK);
        model.now++;
      } else if (name === 'restore') {
        const source = await acme.lines();
        unwrap(await app.store.eraseScope({ scope }));
        unwrap(await app.store.importScope({ scope, source }));
      } else {
        const random = seededRandom(seed);
        const pick = (...choices) => choices[Math.floor(random() * choices.length)];
        const input = { scope, ...writesOn(model, pick)[name]() };
        const options = { requireReview: name.startsWith('remember') && random() < 0.2 };
        const result = await write(name, input, options, model.now);

        const records = toRecords(await acme.lines());
        model.stored = new Set(records.map(({ id }) => id));
        expect({ name, ...result }).toMatchObject({
          name,
          ...predict(model, name, input, result.value, options),
        });
        expectState(records, model);
        await expectInForceFound(scope, model);
        if (!result.ok || result.value?.changed === false) return;
      }
      succeeded.add(name);
    }

    await fc.assert(
      fc.asyncProperty(fc.array(steps, { minLength: 40, maxLength: 80 }), async (sequence) => {
        const [acme, model] = [tenant(app), new LifecycleModel()];
        for (const [name, seed] of sequence) await play(acme, model, name, seed);
      }),
      { seed: 1, numRuns: SEQUENCES, endOnFailure: true, includeErrorInReport: true },
    );
    expect([...succeeded].sort()).toEqual(Object.keys(WEIGHTS).sort());
  },
  10_000 * SEQUENCES,
);
