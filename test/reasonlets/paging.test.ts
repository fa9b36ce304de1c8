import { beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import type { Page } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { graphOf } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { inNewScope } from './scope.js';

const app = useApp();

async function pagesOf(method, input, betweenPages = async (): Promise<unknown> => undefined) {
  const pages: string[][] = [];
  let cursor;
  do {
    const page: Page<{ id; reasonlet? }> = unwrap(await app.store[method]({ ...input, cursor }));
    pages.push(page.items.map((item) => (item.reasonlet ?? item).id));
    cursor = page.nextCursor;
    await betweenPages();
  } while (cursor);
  return pages;
}

describe('twelve versions and their runs', () => {
  let scope, reasonletId;
  const versions: string[] = [];
  const runs: string[] = [];

  beforeAll(async () => {
    const own = inNewScope(app.store);
    scope = own.scope;
    for (let i = 0; i < 12; i++) {
      const receipt = await own.remember({ graph: graphOf(`tool${i}`), parentId: versions[0] });
      versions.push(receipt.reasonletId);
      reasonletId = versions[0];
      runs.push((i === 0 ? receipt : await own.run({ reasonletId })).executionId);
    }
  });

  it.each([
    [5, [5, 5, 2]],
    [6, [6, 6]],
    [200, [12]],
  ])('come in order, in pages of %d', async (limit, sizes) => {
    const listings = [
      [await pagesOf('list', { scope, limit }), versions.toReversed()],
      [await pagesOf('lineage', { scope, reasonletId, limit }), versions],
      [await pagesOf('listExecutions', { scope, reasonletId, limit }), runs.toReversed()],
    ];

    for (const [pages, ids] of listings) {
      expect(pages.map((page) => page.length)).toEqual(sizes);
      expect(pages.flat()).toEqual(ids);
    }
  });

  it('are filtered by status', async () => {
    unwrap(await app.store.retire({ scope, reasonletId: versions[3] }));

    expect(await pagesOf('list', { scope, status: 'retired' })).toEqual([[versions[3]]]);
    expect((await pagesOf('list', { scope, status: 'active' })).flat()).toHaveLength(11);
  });
});

it('neither skips nor repeats rows of one instant, while new ones arrive', async () => {
  const { scope, remember } = inNewScope(app.store);
  let made = 0;
  const add = async () => (await remember({ graph: graphOf(`tool${made++}`) })).reasonletId;
  const ids = [await add(), await add(), await add(), await add(), await add()];
  await app.dataSource.query(
    `UPDATE mnemosyne.reasonlets SET created_at = '2020-01-01 00:00:00.123457Z' WHERE scope = $1`,
    [scope],
  );

  expect((await pagesOf('list', { scope, limit: 2 }, add)).flat()).toEqual(ids.sort().reverse());
});

it.each([{ cursor: 'page 2' }, { cursor: '' }, { limit: 0 }, { limit: 201 }, { status: 'gone' }])(
  'refuses %j',
  async (input: object) => {
    expect(await app.store.list({ scope: 'acme', ...input })).toEqual(
      failure('Validation', Object.keys(input)[0]),
    );
  },
);
