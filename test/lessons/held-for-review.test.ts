import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { play, useReplicas } from '../agent/agent-app.js';
import { payloadCodec } from '../support/codec.js';
import { classroom, THREE } from './support.js';

const boot = useReplicas();

const CENTS = 'the amount must be in cents';
const ORDERS = ['A-1001', 'A-1002', 'A-1003'];

async function setUp(moduleOptions?) {
  const app = await boot({}, moduleOptions);
  const acme = classroom(app);
  const { scope } = acme;
  return {
    app,
    acme,
    /** Each subject meets the error with the order at their place. */
    async meet(error, subjects = THREE, orders = ORDERS) {
      for (const [place, subjectId] of subjects.entries()) {
        const input = { orderId: orders[place] };
        await play(app, { scope, subjectId }, [
          { tool: 'refund', input, output: `Error: ${error}` },
        ]);
      }
    },
    /** What a stranger is told after the tool has failed. */
    async told(inScope = scope) {
      const query = { scope: inScope, question: 'hi', steps: [{ tool: 'refund', failed: true }] };
      return unwrap(await app.memory.advise(query)).lessons.map(({ text }) => text);
    },
  };
}

it('holds an error that names a person, in any script or case', async () => {
  const { meet, told, acme } = await setUp();
  const errors = [
    'order belongs to Jane Roe, who is flagged for fraud',
    'order belongs to jane roe',
    'ORDER BELONGS TO JANE ROE',
    'order belongs to will price',
    'order belongs to Page',
    'order locked by mark_long',
    'Roe has locked the order',
    'заказ принадлежит Ивану Петрову',
    '订单属于张伟',
    '注文は山田太郎のものです',
    '주문은 김민준의 것입니다',
    'الطلب يخص محمد علي',
    'ההזמנה שייכת לדוד כהן',
    'order belongs to राहुल शर्मा',
    'คำสั่งซื้อเป็นของสมชาย',
    'the customer is deceased',
  ];
  for (const error of errors) {
    await meet(error);
    const [lesson] = await acme.lessons();
    expect(lesson).toMatchObject({ error, status: 'pending_review' });
    expect(await told()).toEqual([]);
    await acme.retire(lesson);
  }
});

it('forgets at any erase the errors that may name the person, until they are met again', async () => {
  const { meet, told, acme } = await setUp();
  for (const error of ['order belongs to jane roe', 'order locked by jane roe', CENTS]) {
    await meet(error);
  }
  await acme.retire((await acme.lessons()).find(({ error }) => error.includes('locked')));
  const backup = await acme.lines();
  expect(await acme.stored()).toContain('jane');

  await acme.erase('customer-7');
  expect(await acme.stored()).not.toContain('jane');
  unwrap(await acme.store.importScope({ scope: acme.scope, source: backup }));
  expect(await acme.stored()).not.toContain('jane');
  expect(await told()).toEqual([expect.stringContaining(CENTS)]);

  for (const error of ['order belongs to jane roe', 'order locked by jane roe']) {
    await meet(error, ['ada']);
  }
  expect(await acme.texts({ status: 'pending_review' })).toEqual([
    expect.stringContaining('belongs to'),
  ]);
});

it.each([
  CENTS,
  'Non-delivered orders cannot be exchanged. Verify the status first',
  "ValueError: quantity isn't a positive integer",
  'INSUFFICIENT_FUNDS',
  'refunds may not be issued before check_policy was called with this orderId',
  'the thought is empty',
])('shows %j by itself', async (error) => {
  const { meet, told } = await setUp();
  await meet(error);
  expect(await told()).toEqual([`refund has failed with "${error}".`]);
});

it('holds an error until it was met with different arguments', async () => {
  const { meet, told, acme } = await setUp();
  await meet(CENTS, [...THREE, 'di'], Array(4).fill('A-1001'));
  expect(await acme.lessons()).toMatchObject([{ status: 'pending_review', subjects: 4 }]);

  await meet(CENTS, ['ed'], ['A-1003']);
  expect(await told()).toHaveLength(1);
  expect(await acme.stored()).not.toContain('A-100');

  await acme.erase('ed');
  expect(await told()).toEqual([]);
});

it('does not take one person for three: anonymous, a guest, and signed in', async () => {
  const { meet, told } = await setUp();
  await meet(CENTS, [undefined, 'guest-7', 'ada']);
  expect(await told()).toEqual([]);
});

it('shows a held lesson once a person approves it', async () => {
  const { meet, told, acme } = await setUp();
  await meet('金额必须以分为单位');
  await acme.approve((await acme.lessons())[0]);
  await meet('金额必须以分为单位', ['di']);
  expect(await told()).toEqual(['refund has failed with "金额必须以分为单位".']);
});

it("checks the host's own errors, unless it vouches for them", async () => {
  const { told, acme } = await setUp();
  await acme.meet(THREE, { tool: 'refund', text: 'order belongs to jane roe' });
  await acme.meet(THREE, { tool: 'refund', text: 'Betrag zu hoch', impersonal: true });
  expect(await told()).toEqual(['refund has failed with "Betrag zu hoch".']);
});

it.each([[{}], [{ payloadCodec }]])(
  'holds a lesson whose text was never checked, also when it is met again (%#)',
  async (options) => {
    const { app, acme, meet, told } = await setUp(options);
    const error = 'order belongs to Jane Roe';
    const old = classroom(app);
    await old.meet(THREE, { tool: 'refund', text: error, impersonal: true });
    expect(await told(old.scope)).toHaveLength(1);

    // As in an export of format 2.
    const source = (await old.lines()).map((line) =>
      line.replace(/,\s*"argumentsBucket":\s*\d+/, ''),
    );
    unwrap(await app.store.importScope({ scope: acme.scope, source }));
    expect(await told()).toEqual([]);

    await meet(error);
    expect(await acme.lessons()).toMatchObject([{ error, status: 'pending_review', subjects: 3 }]);
  },
);
