import { unwrap } from 'nestjs-mnemosyne';
import { capture, graphOf } from '../support/fixtures.js';
import { by, soon, tenant } from '../support/lifecycle.js';

/** A scope with every type of record. */
export async function sampleScope(app) {
  const acme = tenant(app);
  const { scope } = acme;
  await acme.completed({ idempotencyKey: 'pruned' });
  await acme.prune({ executionsEndedBefore: soon() });

  const refund = await acme.remember('refund', {
    intent: 'billing',
    idempotencyKey: 'first',
    ...by('ada'),
  });
  const { reasonletId } = refund;
  await acme.remember('refund_v2', {
    parentId: reasonletId,
    evaluation: { success: true, score: 0.9 },
    impersonal: true,
    ...by('bo'),
  });
  const outcome = { success: true, durationMs: 12.5, score: 0.1 };
  const run = await acme.run(refund, {
    question: 'Où est mon reçu ? 返金 🙂',
    outcome,
    ...by('bo'),
  });
  unwrap(
    await app.store.recordFeedback({
      ...acme.ref(run),
      worked: true,
      utility: 0.7,
      comment: 'a\nb\u2028c',
    }),
  );
  await acme.define('ship');
  unwrap(await app.store.retire({ scope, reasonletId: (await acme.remember('bad')).reasonletId }));
  unwrap(
    await app.store.remember(capture(scope, { graph: graphOf('new') }), { requireReview: true }),
  );

  const fields = { reasonletId, question: 'Why?', metadata: { z: '\0', a: null }, ...by('ada') };
  const active = await acme.start({ ...fields, idempotencyKey: 'chat' }, 3);
  await acme.failed({ parentExecutionId: active.executionId, ...by('bo') }, 1);
  return { acme, refund, active };
}

/** A scope whose export takes several round trips. */
export async function largeScope(app) {
  const acme = tenant(app);
  for (const letter of 'abc') await acme.start({ position: letter.repeat(1_200_000) });
  return acme;
}
