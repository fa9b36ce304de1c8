import { expect, it, jest } from '@jest/globals';
import { LIMITS, unwrap } from 'nestjs-mnemosyne';
import { redactSecrets, secretsGuard } from 'nestjs-mnemosyne/agent';
import { graphOf, newScope, wordEmbedder } from '../support/fixtures.js';
import { play, useReplicas } from './agent-app.js';

const boot = useReplicas();

// Built at run time, so that no scanner takes this file for a leak.
const filler = (length) => 'a1B2'.repeat(length).slice(0, length);
const CARD = '4111 1111 1111 1111';
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

it.each([
  ['my test card % was charged', CARD],
  ['order 1234 % twice', CARD],
  ['cards %, thanks', CARD.replaceAll(' ', '-')],
  ['amex %.', '3782 822463 10005'],
  ['diners %.', '30569309025904'],
  ['the CVV is % ok', '123'],
  ['key % fails', `AKIA${'A1'.repeat(8)}`],
  ['aws_secret_access_key % fails', filler(40)],
  ['use %', `sk-ant-api03-${filler(95)}`],
  ['use %', `sk-proj-${filler(156)}`],
  ['use %', `sk_live_${filler(24)}`],
  ['use %', `ghp_${filler(36)}`],
  ['use %', `github_pat_${filler(82)}`],
  ['use %', `xoxb-${filler(24)}`],
  ['use %', `AIza${filler(35)}`],
  ['the latest api key % fails', filler(32)],
  ['Authorization: Bearer %', filler(32)],
  ['got % back', `eyJ${filler(12)}.eyJ${filler(20)}.${filler(20)}`],
  ['postgresql://app:%@db.example/app is down', 'p@ss'],
  ['my password is % and I am locked out', 'Hunter2!'],
  ['DB_PASSWORD=% fails', 'swordfish'],
  ['{"password": %}', '"correct horse"'],
  ['here: % thanks', `${pem('BEGIN')}\n${filler(64)}\n${pem('END')}`],
  ['cut off: %', `${pem('BEGIN')}\n${filler(64)}`],
])('redacts %j', (text, secret) => {
  expect(redactSecrets(text.replace('%', secret))).toBe(text.replace('%', '[redacted]'));
});

it.each([
  'Refund order 4111 1111 1111 1112 from 2024-05-20, or call +44 20 7946 0958.',
  'My password is wrong, and the password reset link does not work.',
  'How do I change my PIN ASAP? Where is my API key?',
  'Ticket 3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b at https://shop.example:8443/orders/12',
  'Wo ist mein Paket? 荷物はどこですか',
])('leaves %j alone', (text) => {
  expect(redactSecrets(text)).toBe(text);
});

// With a quadratic pattern, a text this long would outlast the test's time-out many times over.
it.each(['1', '1 ', 'a', 'eyJ-', '://a:', 'password:', 'token ', 'sk-', pem('BEGIN')])(
  'gets through a long run of %j',
  (unit) => {
    const text = `password ${unit.repeat(400_000 / unit.length)}\n${CARD}`;
    expect(redactSecrets(text)).not.toContain(CARD);
  },
);

async function exported({ store }, scope) {
  let text = '';
  for await (const line of unwrap(await store.exportScope({ scope }))) text += line;
  return text;
}

it('keeps secrets from the embedder and the database by default', async () => {
  const embedder = wordEmbedder();
  const embed = jest.spyOn(embedder, 'embed');
  const app = await boot({}, { embedder });
  const scope = newScope();
  await play(app, { scope }, ['refund'], { question: `refund ${CARD} now` });
  await play(app, { scope, task: 'T-1' }, ['refund'], { question: `credit ${CARD} today` });

  const stored = await exported(app, scope);
  expect(stored).toContain('refund [redacted] now');
  expect(stored).toContain('credit [redacted] today');
  expect(stored + JSON.stringify(embed.mock.calls)).not.toContain(CARD);
});

it('stores the question as it is with guard: false', async () => {
  const app = await boot({ guard: false });
  const scope = newScope();
  await play(app, { scope }, ['refund'], { question: `refund ${CARD}` });
  expect(await exported(app, scope)).toContain(CARD);
});

it('cuts an overlong question, and leaves no half of a card at the cut', async () => {
  const app = await boot();
  const scope = newScope();
  const question = `${'x'.repeat(LIMITS.textCharacters - 15)} ${CARD} and more`;
  expect(await play(app, { scope }, ['refund'], { question })).toMatchObject({ status: 'stored' });
  expect(await exported(app, scope)).not.toContain('4111 1111');
});

it("covers the host's own captures as the module's guard", async () => {
  const app = await boot({}, { guard: secretsGuard });
  const scope = newScope();
  const run = {
    graph: graphOf('refund'),
    outcome: { success: true },
    provenance: { source: 'desk' },
  };
  unwrap(await app.memory.remember({ scope, question: `refund ${CARD}`, ...run }));
  expect(await exported(app, scope)).toContain('refund [redacted]');
});
