import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, it } from '@jest/globals';
import { called, user } from '../agent/chat-logs.js';
import { useFreshApp, useScript } from '../operations/support.js';
import { describeOnServer } from '../support/database.js';
import { MODULE } from './support.js';

describeOnServer('learn', () => {
  const cli = useScript('lib/cli/main.ts');
  const app = useFreshApp();
  const messages = JSON.stringify([user('a kettle'), ...called('refund', 'x'.repeat(1_000_000))]);
  const attributes = [{ key: 'gen_ai.input.messages', value: { stringValue: messages } }];
  const spanOf = (id) => ({
    traceId: `${id}`,
    spanId: '1',
    startTimeUnixNano: 1,
    endTimeUnixNano: 2,
    attributes,
  });

  it.each([
    ['an array', '[', (id) => `{"id":${id},"messages":${messages}}`, ']'],
    [
      'traces',
      '{"resourceSpans":[{"scopeSpans":[{"spans":[',
      (id) => JSON.stringify(spanOf(id)),
      ']}]}]}',
    ],
  ])('reads %s of 110 MB with a heap of 96', async (_, opening, item, closing) => {
    await writeFile(join(cli.folder, 'app.mjs'), MODULE);
    const { child, ended } = cli.start(
      'learn acme - --assume-success --module app.mjs'.split(' '),
      { DATABASE_URL: app.url, NODE_OPTIONS: '--max-old-space-size=96' },
    );
    function* pieces() {
      for (let id = 0; id < 110; id++) yield (id === 0 ? opening : ',') + item(id);
      yield closing;
    }
    Readable.from(pieces())
      .pipe(child.stdin)
      .on('error', () => undefined);
    expect(await ended).toMatchObject({ code: 0, stdout: 'Learned 110 conversations.\n' });
  });
});
