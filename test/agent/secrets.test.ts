import { expect, it, jest } from '@jest/globals';
import { LIMITS, unwrap } from 'nestjs-mnemosyne';
import { redactSecrets, secretsGuard } from 'nestjs-mnemosyne/agent';
import { graphOf, newScope, seededRandom, wordEmbedder } from '../support/fixtures.js';
import { cuesIn, play, QUESTION, useReplicas } from './agent-app.js';
import { called, reply, user } from './chat-logs.js';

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
  ...['\n', '\t', '  ', '\u00a0', ':\r\n', ' =\n', ' - ', ' was ', ' is:\n', ' is now ', "'s "].map(
    (link) => [`my password${link}% and it fails`, 'Hunter2!'],
  ),
  ['**Password:** %', 'swordfish'],
  ['**Password**:\n\n%', 'swordfish'],
  ['user\tann\npassword\t%', 'swordfish'],
  ['| password | % |', 'tr0ub4dor'],
  ['<password>%', 'swordfish</password>'],
  ['the password for my work account is %.', 'tr0ub4dor'],
  ['MY PASSWORD IS % HELP', 'HUNTER2'],
  ['my password is % ok', 'SWORDFISH'],
  ['my password is % ok', '"correct horse"'],
  ['my passphrase is % ok', 'correct-horse-battery-staple'],
  ['change my password from % to %', 'hunter2'],
  ['% is my password', 'hunter2'],
  ['password (temporary) -> %', 'tr0ub4dor'],
  ['{"password":%}', '"a\\"b c"'],
  ['Recovery phrase: %.', 'correct horse battery staple'],
  ['mein Passwort ist %', 'geheim123'],
  ['我的密码是%请帮我', 'abc123'],
  ['psql --password % fails', 'swordfish'],
  ['curl -u ann:% fails', 'swordfish'],
  ['SECRET_KEY=%', 'django-insecure-x!y'],
  ['export SECRET_KEY_BASE = %', filler(900)],
  ['DB_PASS=%', 'swordfish'],
  ['STORAGE_KEY=%', filler(24)],
  ['AccountKey=%', `${filler(86)}==`],
  ['{ clientSecret: % }', "'a b c'"],
  ['token/password=%', 'swordfish'],
  ['Authorization: Basic %', 'YW5uOnN3b3JkZmlzaA=='],
  ['"authorization": "basic %"', 'dXNlcjpw'],
  ['Cookie: %\nHost: shop', `theme=dark; sid=${filler(24)}`],
  ['session %', 'a1b2'.repeat(8)],
  ['my pin number is %.', '4821'],
  ['PIN:\n%', '4 8 2 1'],
  ['change the pin for my savings account to % please', '4821'],
  ['the security code on the back is %', '123'],
  ['my verification code was %', '482 193'],
  ...['  ', '\u00a0', '\u202f', '\t', '\n', ' - ', '\u2013', '.', ''].map((space) => [
    'it is % ok',
    CARD.replaceAll(' ', space),
  ]),
  ['% 12/27', CARD],
  ['% 1227 737', CARD],
  ['ref 1234 % 12/27', CARD],
  ['it is %', [...'5555555555554444'].join(' ')],
  ['番号は%です', '４１１１１１１１１１１１１１１１'],
  ...['hunter2', 'Tr0ub4dor&3', 'Summer2024!', 'p@ssword', 'Blue-Sky-42', 'Grün$pan'].map((it) => [
    '%',
    it,
  ]),
  [' %\n', 'hunter2'],
  ['my password is %', 'sunshine'],
  ['the old password was %, and it fails', 'dragon'],
  ['visa %', '4222222222222'],
])('redacts %j around %j', (text, secret) => {
  expect(redactSecrets(text.replaceAll('%', secret))).toBe(text.replaceAll('%', '[redacted]'));
});

it.each([
  'Refund order 4111 1111 1111 1112 from 2024-05-20, or call +44 20 7946 0958.',
  'My password is wrong, and the password reset link does not work.',
  'How do I change my PIN ASAP? Where is my API key?',
  'Ticket 3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b at https://shop.example:8443/orders/12',
  'Wo ist mein Paket? 荷物はどこですか',
  'PASSWORD RESET NOT WORKING',
  'MY PASSWORD IS NOT WORKING AND MY PIN WAS BLOCKED',
  'Password Reset Request: my password is NOT accepted, the password is INCORRECT',
  'I forgot my password\nThanks, Ann',
  'Forgot password: how do I get a new one? Invalid token: please log in again.',
  'Password:\nEmail: ann@example.com',
  'The password is case-sensitive, and my password was 8 characters long.',
  'I typed my password 3 times, and my PIN 100 times. Send the password to ann@example.com.',
  'I changed my password 12/03/2026, and the password reset/change page (password "reset") is down',
  'PASSWORD_MIN_LENGTH=8 max_tokens=100 sort_key=name, and passwordless: true',
  'Authorization: pending. I am on the Basic plan, with a boarding pass for shipping 12345.',
  'My tracking number is 0312 4111 1111 1111 1111',
  'Boarding pass: unreadable. Passphrase: how do I change it?',
  ...['A-1001', '#W2378156', 'ZFA04Y', 'mia_li_3668', 'ann1@example.com', 'Refund!', '2024-05-20'],
  ...[
    'https://shop.example/12',
    'scan2.pdf',
    '3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b',
    '订单1001退款',
  ],
  ...['###STOP###', 'GET_STARTED', '/start', 'order:1001', '{"order":1001}'],
  'My password is broken. The password was rejected, and my password is always refused.',
  'IBAN DE89 3704 0044 0532 0130 00, barcode 4006381333932, phone +49 1511 2345 6789 00',
])('leaves %j alone', (text) => {
  expect(redactSecrets(text)).toBe(text);
});

it.each([22, 26, 30, 34])('leaves spaced tracking numbers of %i digits alone', (length) => {
  const random = seededRandom(length);
  const numbers = Array.from({ length: 300 }, () =>
    Array.from({ length }, () => Math.floor(random() * 10))
      .join('')
      .replace(/\d{4}/g, '$& '),
  );
  expect(numbers.filter((number) => redactSecrets(number) !== number)).toEqual([]);
});

it('finds each of several cards in a row', () => {
  expect(redactSecrets(`${CARD} 5555 5555 5555 4444`)).not.toMatch(/\d/);
});

// With a quadratic pattern, a text this long would outlast the test's time-out many times over.
it.each([
  '1',
  '1 ',
  '1111 ',
  ' ',
  '*',
  'a',
  'token.',
  'pin for ',
  'a1b2 to ',
  'cookie:',
  'Bearer ',
  'aws ',
  'eyJ-',
  '://a:',
  'password:',
  'token ',
  'sk-',
  pem('BEGIN'),
])('gets through a long run of %j', (unit) => {
  const text = `password ${unit.repeat(400_000 / unit.length)}\n${CARD}`;
  expect(redactSecrets(text)).not.toContain(CARD);
});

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

const ASKED = 'Of course. Please enter your **password** to continue.';

it.each([
  [ASKED, 'sunshine', ''],
  [ASKED, 'HUNTER2', ''],
  [ASKED, 'correct horse battery staple', ''],
  [ASKED, 'sure, it should be hunter2 I think', 'sure, it should be [redacted] I think'],
  [ASKED, 'the new one is sunshine', 'the new one is [redacted]'],
  [ASKED, 'I forgot it', 'I forgot it'],
  ['Wie lautet Ihr Passwort?', 'Sonnenschein', ''],
  ['Your password is reset. Anything else?', 'refund order A-1001', 'refund order A-1001'],
])('after %j, learns %j as %j', async (asked, message, stored) => {
  const [app, scope] = [await boot(), newScope()];
  const messages = [user(QUESTION), reply(asked), user(message), ...called('refund')];
  await app.agent.learn({ scope, messages, success: true });
  expect(await cuesIn(app, scope)).toContain(`${stored}\n${QUESTION}`.trim());
  expect((await cuesIn(app, scope)).length).toBe(stored ? 2 : 1);
});

it('takes no password for a request, so that two of them never match', async () => {
  const [app, scope] = [await boot(), newScope()];
  for (const input of [{ scope }, { scope, question: 'hunter2' }]) {
    const report = await play(app, input, ['refund'], { question: 'hunter2' });
    expect(report).toMatchObject({ reason: 'no_question' });
  }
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

it('redacts the runs that the host stores itself, and finds them by the same words', async () => {
  const [guard, evaluator] = [jest.fn(() => ({ allow: true })), jest.fn(() => undefined)];
  const embedder = wordEmbedder();
  const embed = jest.spyOn(embedder, 'embed');
  const [app, scope] = [await boot({}, { guard, evaluator, embedder }), newScope()];
  const [question, graph] = [`refund ${CARD}`, graphOf('refund')];
  const [start, ending] = [
    { scope, provenance: { source: 'desk' } },
    { outcome: { success: true } },
  ];
  const run = { ...start, ...ending, question, answer: `Paid to ${CARD}` };

  const { reasonletId } = unwrap(await app.memory.remember({ ...run, graph }));
  unwrap(await app.memory.recordExecution({ ...run, reasonletId }));
  const { executionId } = unwrap(
    await app.executions.start({ ...start, reasonletId, question, position: 0 }),
  );
  expect(await exported(app, scope)).not.toContain(CARD);
  unwrap(await app.executions.complete({ scope, executionId, ...ending }));

  expect(unwrap(await app.memory.recall({ scope, question }))).toHaveLength(1);
  unwrap(await app.memory.advise({ scope, question, steps: [] }));
  expect(await exported(app, scope)).toContain('refund [redacted]');
  expect(JSON.stringify([embed.mock.calls, evaluator.mock.calls])).not.toContain(CARD);
  expect(guard.mock.calls[0][0]).toMatchObject({ question });
});

it("takes a lone word of the host's for a password only under secretsGuard", async () => {
  const run = {
    graph: graphOf('refund'),
    outcome: { success: true },
    provenance: { source: 'desk' },
  };
  for (const guard of [undefined, secretsGuard]) {
    const [app, scope] = [await boot({}, { guard }), newScope()];
    unwrap(await app.memory.remember({ scope, question: 'hunter2', ...run }));
    expect((await exported(app, scope)).includes('hunter2')).toBe(!guard);
  }
});
