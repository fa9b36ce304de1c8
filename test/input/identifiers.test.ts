import { text } from 'node:stream/consumers';
import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { everyCall } from '../support/every-call.js';
import { capture, graphOf, newScope, vectorOf } from '../support/fixtures.js';
import { failure } from '../support/results.js';

const app = useApp();

const NO_STRINGS = [undefined, null, 7, true, [], ['acme'], {}, { $ne: null }];
const BAD_IDENTIFIERS = [...NO_STRINGS, '', ' \t', 'a\0b', 'a\ud83d', 'x'.repeat(257)];
const BAD_IDS = [...NO_STRINGS, '', '42', "' OR true --", 'g'.repeat(36), '0'.repeat(32)];

it.each(everyCall())('$name refuses a malformed scope, subject or id', async (call) => {
  const fields = { subjectId: BAD_IDENTIFIERS, reasonletId: BAD_IDS, executionId: BAD_IDS };
  const cases = Object.entries(fields).filter(([field]) => field in call.input);

  for (const [field, values] of [['scope', BAD_IDENTIFIERS] as const, ...cases]) {
    for (const value of values) {
      if (call.name === 'executions.start' && field === 'reasonletId' && value === undefined)
        continue;
      expect(await call.send(app, { scope: 'acme', [field]: value })).toEqual(
        failure('Validation', new RegExp(`^${field}`)),
      );
    }
  }
});

it('refuses a malformed identifier wherever a capture has one', async () => {
  for (const value of BAD_IDENTIFIERS.filter((each) => each !== undefined)) {
    const changes = {
      'provenance.source': { provenance: { source: value } },
      'provenance.subjectId': { provenance: { source: 'test', subjectId: value } },
      'provenance.tags[0]': { provenance: { source: 'test', tags: [value] } },
      intent: { intent: value },
      idempotencyKey: { idempotencyKey: value },
      parentId: { parentId: value },
    };
    for (const [field, change] of Object.entries(changes)) {
      expect(await app.store.remember(capture('acme', change))).toEqual(
        failure('Validation', field),
      );
    }
  }
});

it('refuses an input that is no object, and a key that would be ignored', async () => {
  const { store } = app as { store };

  for (const input of [undefined, null, 'acme', []]) {
    expect(await store.list(input)).toEqual(failure('Validation', /^input/));
  }
  expect(await store.eraseScope({ scope: 'acme', subjectId: 'ada' })).toEqual(
    failure('Validation', 'subjectId'),
  );
  expect(await store.list({ scope: 'acme', 'ada@example.com': 1 })).toEqual(
    failure('Validation', /^input: Unrecognized key$/),
  );
});

it("finds and changes nothing of another scope, even with that scope's ids", async () => {
  const scope = newScope();
  const provenance = { source: 'test', subjectId: 'ada' };
  const receipt = unwrap(await app.store.remember(capture(scope, { provenance })));
  const contents = async () => text(unwrap(await app.store.exportScope({ scope })));
  const before = await contents();

  for (const { input, send } of everyCall(receipt)) {
    const result = await send(app, { scope: `${scope} ` });
    const byId = ['reasonletId', 'executionId', 'parentId'].some((field) => field in input);
    if (byId) expect(result).toEqual(failure('NotFound'));
    expect(JSON.stringify(result)).not.toContain(receipt.reasonletId);
  }
  expect(await contents()).toBe(before);
});

it('keeps scopes apart that resemble each other', async () => {
  const scopes = [
    ...['acme', 'ACME', 'acme ', ' acme', 'acme\n', 'acm_', 'acm%', '%', 'acme/1', 'acme\\'],
    ...[
      'caf\u00e9',
      'cafe\u0301',
      '\u0430cme',
      'acme\u200b',
      'null',
      "' OR ''='",
      '😀'.repeat(256),
    ],
  ];
  for (const [i, scope] of scopes.entries()) {
    unwrap(await app.store.remember(capture(scope, { graph: graphOf(`tool${i}`) })));
  }

  for (const [i, scope] of scopes.entries()) {
    const hits = unwrap(await app.store.search({ scope, embedding: vectorOf('a'), limit: 50 }));
    expect(hits).toMatchObject([{ reasonlet: { name: `tool${i}` } }]);
    expect(unwrap(await app.store.eraseScope({ scope }))).toEqual({ reasonlets: 1, executions: 1 });
  }
});
