import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { OLD, useFreshApp, useScript } from '../operations/support.js';
import { describeOnServer } from '../support/database.js';
import { edit, REFUND } from './support.js';

describeOnServer('pull and apply on the command line', () => {
  const cli = useScript('lib/cli/main.ts', 'bundle');
  const app = useFreshApp();

  function run(command) {
    const { child, ended } = cli.start(command.split(' '), { DATABASE_URL: app.url });
    child.stdin.end();
    return ended;
  }

  it('move a playbook between scopes, and ask before they change anything', async () => {
    const embed = `async (texts) => texts.map(() => ${JSON.stringify(OLD.vector('any'))})`;
    await writeFile(
      join(cli.folder, 'm.mjs'),
      `export const embedder = { model: 'old', embed: ${embed} }`,
    );
    const inCompany = async () =>
      unwrap(await app.store.readPlaybook({ scope: 'company' })).procedures;
    unwrap(await app.memory.define({ scope: 'staging', ...REFUND }));

    expect((await run('pull staging book')).stdout).toBe(
      'Wrote book/refund/SKILL.md\nWrote book/playbook.yaml\n',
    );
    expect((await run('apply company book --dry-run')).stdout).toBe(
      "add    procedure 'refund'\nWould make 1 change.\n",
    );
    expect(await run('apply company book --module m.mjs')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/add +procedure[^]*--yes/),
    });
    expect(await inCompany()).toEqual([]);
    expect((await run('apply company book --module m.mjs --yes')).stdout).toBe('Made 1 change.\n');
    expect(await inCompany()).toEqual([REFUND]);

    unwrap(await app.memory.define({ scope: 'company', ...REFUND, name: 'Edited' }));
    expect(await run('apply company book --module m.mjs --yes')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/title \(undoes a person's edit\)[^]*--force/),
    });
    await edit(join(cli.folder, 'book'), 'refund/SKILL.md', 'title', 'titel');
    expect(await run('apply company book --dry-run')).toMatchObject({
      code: 2,
      stderr: 'error: book/refund/SKILL.md:9: Unrecognized key: "titel"\n',
    });
  });
});
