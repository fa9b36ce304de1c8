import { createReadStream, readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, DIMENSIONS, graphOf, newScope } from '../support/fixtures.js';
import { tenant, toRecords } from '../support/lifecycle.js';
import { failure } from '../support/results.js';

const app = useApp();

const TEXT = readFileSync(new URL('fixtures/format-1.jsonl', import.meta.url), 'utf8');
const LINES = TEXT.trimEnd().split('\n');
const RECORDS = toRecords(LINES);
const END = LINES.length;

const first = (type) => RECORDS.findIndex((record) => record.type === type);
const last = (type) => RECORDS.findLastIndex((record) => record.type === type);
const changed = (index, fields) =>
  LINES.with(index, JSON.stringify({ ...RECORDS[index], ...fields }));
const without = (index, count = 1) =>
  changed(END - 1, { records: END - 2 - count }).toSpliced(index, count);

const ACTIVE = RECORDS.find(({ status, type }) => type === 'execution' && status === 'active').id;
const ofActive = (type) =>
  RECORDS.findIndex((record) => record.type === type && record.executionId === ACTIVE);
const REFUND = RECORDS.findIndex(({ name }) => name === 'refund');

it.each([
  ['a byte-order mark', [Buffer.from(`\uFEFF${TEXT}`)]],
  ['a byte-order mark in a string', `\uFEFF${TEXT}`],
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['blank lines', `\n${TEXT.replaceAll('\n', '\n \n\n')}`],
  ['no last newline', [TEXT.trimEnd()]],
  ['one byte to a chunk', [...Buffer.from(TEXT)].map((byte) => Uint8Array.of(byte))],
])('%s makes no difference', async (_, source) => {
  const acme = tenant(app);
  unwrap(await app.store.importScope({ scope: acme.scope, source }));
  const records = toRecords(await acme.lines());
  expect(records).toHaveLength(END);
  const [, ...afterHeader] = RECORDS.map((record) => expect.objectContaining(record));
  expect(records).toEqual(expect.arrayContaining(afterHeader));
});

const bad = (type, fields) => [changed(last(type), fields), last(type) + 1] as const;

it.each<[string, string[], number, string]>([
  ['broken JSON', LINES.with(7, '{"question":"secret'), 8, 'JSON'],
  ['no header', LINES.slice(1), 1, 'header'],
  ['no lines', [], 1, 'stops before'],
  ['a newer format', ...bad('header', { format: 4 }), 'newer release'],
  ['other dimensions', ...bad('header', { dimensions: 3 }), 'dimensions'],
  ['an unknown type', ...bad('cue', { type: 'constructor' }), 'type'],
  ['a zero embedding', ...bad('cue', { embedding: Array(DIMENSIONS).fill(0) }), 'embedding'],
  ['a link to nothing', ...bad('cue', { reasonletId: ACTIVE }), 'no earlier line'],
  ['impossible counters', ...bad('reasonlet', { judgedRuns: 99 }), 'counters'],
  ['a time out of range', ...bad('reasonlet', { createdAt: '0000-01-01T00:00:00Z' }), 'range'],
  ['a verdict on an active run', ...bad('execution', { status: 'active' }), 'status'],
  ["an input of another subject's", ...bad('input', { subjectId: 'secret' }), 'subject'],
  ['a log without its start', without(ofActive('input')), ofActive('input') + 1, 'gap'],
  ['a gap in a log', without(ofActive('input') + 1), ofActive('input') + 2, 'gap'],
  ['a log without its end', without(ofActive('input') + 2), ofActive('position'), 'nextOrdinal'],
  [
    'an active run without its log',
    without(ofActive('input'), 3),
    ofActive('position') - 2,
    'nextOrdinal',
  ],
  ['an active run without a position', without(ofActive('position')), END - 1, 'no position'],
  ['runs that are not counted', changed(REFUND, { runs: 1, successes: 1 }), END, 'fewer runs'],
  ['a missing line', LINES.toSpliced(first('cue'), 1), END - 1, 'records'],
  ['a file cut short', LINES.slice(0, -1), END, 'stops before'],
  ['two files in one', [...LINES, ...LINES], END + 1, 'after the end'],
  ['an endless line', LINES.with(2, 'x'.repeat(17_000_000)), 3, 'longer than'],
])('%s is reported with its line, and nothing is imported', async (_, lines, number, cause) => {
  const acme = tenant(app);
  const result = await app.store.importScope({ scope: acme.scope, source: lines.join('\n') });
  expect(result).toEqual(failure('Validation', new RegExp(`^line ${number}: .*${cause}`)));
  expect(JSON.stringify(result)).not.toContain('secret');
  expect(await acme.lines()).toHaveLength(2);
});

it.each([
  ['more records', []],
  ['broken JSON', ['{']],
])('reports a bad line in a full batch that is followed by %s', async (_, following) => {
  const acme = tenant(app);
  const start = first('cue');
  const orphan = changed(start, { reasonletId: ACTIVE })[start];
  const lines = LINES.toSpliced(start, 0, orphan, ...Array(600).fill(LINES[start]), ...following);

  expect(await app.store.importScope({ scope: acme.scope, source: lines.join('\n') })).toEqual(
    failure('Validation', new RegExp(`^line ${start + 1}: .*no earlier line`)),
  );
  expect(await acme.lines()).toHaveLength(2);
});

it('names the encoding of a file that is not UTF-8', async () => {
  const source = [Buffer.from(`\uFEFF${TEXT}`, 'utf16le')];
  expect(await app.store.importScope({ scope: newScope(), source })).toEqual(
    failure('Validation', 'UTF-8'),
  );
});

it("refuses a graph that the scope holds under another id, and spares the caller's transaction", async () => {
  const acme = tenant(app);
  const { scope } = acme;
  await app.dataSource.transaction(async (manager) => {
    unwrap(await app.store.remember(capture(scope, { graph: graphOf('refund_v2') }), { manager }));
    expect(await app.store.importScope({ scope, source: TEXT }, { manager })).toEqual(
      failure('InvalidState', 'line'),
    );
  });
  expect(await acme.records('reasonlet')).toHaveLength(1);
});

it('throws the error of a file that cannot be read', async () => {
  const source = createReadStream(new URL('fixtures/missing.jsonl', import.meta.url));
  await expect(app.store.importScope({ scope: newScope(), source })).rejects.toMatchObject({
    code: 'ENOENT',
  });
});

it("refuses another model's vectors", async () => {
  const from = (model) =>
    app.store.importScope({ scope: newScope(), source: changed(0, { model }).join('\n') });
  unwrap(await from('words'));
  expect(await from('other')).toEqual(failure('Validation', /"other".*"words"/));
});
