import { expect, it } from '@jest/globals';
import { useApp } from '../support/app.js';
import { useScript } from '../support/child-process.js';
import { describeOnServer } from '../support/database.js';

describeOnServer('with nestjs-cls', () => {
  const app = useApp();
  // nestjs-cls requires Nest's ES modules, which Node allows and jest does not.
  const requests = useScript(new URL('nestjs-cls.process.ts', import.meta.url));

  it('each concurrent request commits or rolls back its own calls', async () => {
    await requests([app.url]);
    const stored = await app.dataSource.query('SELECT scope FROM mnemosyne.reasonlets ORDER BY 1');

    expect(stored.map(({ scope }) => scope)).toEqual(['committed', 'opted out', 'outside']);
  });
});
