import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { connect, describeOnServer } from '../support/database.js';
import { capture, newScope } from '../support/fixtures.js';
import { by } from '../support/lifecycle.js';
import { withUrl } from '../support/own-server.js';
import { startProxy } from '../support/proxy.js';
import { failure } from '../support/results.js';

const DELAY_MS = 60;

describeOnServer('a capture over a slow network', () => {
  const direct = useApp();
  let proxy, dataSource, store;
  beforeAll(async () => {
    const { hostname, port } = new URL(direct.directUrl);
    proxy = await startProxy(Number(port || 5432), hostname);
    dataSource = await connect(
      withUrl(direct.directUrl, { hostname: '127.0.0.1', port: proxy.port }),
    );
    ({ store } = await boot(dataSource));
  });
  afterAll(async () => {
    await dataSource?.destroy();
    await proxy?.close();
  });

  describe.each([
    ['requests', { requestDelayMs: DELAY_MS, answerDelayMs: 0 }],
    ['answers', { requestDelayMs: 0, answerDelayMs: DELAY_MS }],
  ])('with slow %s', (_, delays) => {
    it.each([
      ['alone', (work) => work(null)],
      ['in a transaction', (work) => dataSource.transaction(work)],
    ])('is refused %s if it began before an erase, and only then', async (_, withManager) => {
      const scope = newScope();
      const remember = (startedAt) =>
        withManager((manager) => store.remember(capture(scope, by('ada')), { manager, startedAt }));
      Object.assign(proxy, delays);
      const before = performance.now();
      unwrap(await direct.store.eraseSubject({ scope, subjectId: 'ada' }));
      await delay(delays.answerDelayMs);
      const after = performance.now();

      expect(await remember(before)).toEqual(failure('InvalidState', 'erased'));
      expect(unwrap(await remember(after)).kind).toBe('new_reasonlet');
    });
  });
});
