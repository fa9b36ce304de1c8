// Checks the package as users get it: the tarball of the working tree, and the git URL of HEAD.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { TestServer } from '../../test/support/server.js';
import { installPostgres } from '../postgres/install.js';
import { HOSTS } from './hosts.js';
import { Project } from './project.js';

const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { stdio: 'inherit' });

const scratch = mkdtempSync(join(tmpdir(), 'mnemosyne-package-'));
const server = await TestServer.create(installPostgres());
try {
  run('npm', 'pack', '--loglevel=warn', '--pack-destination', scratch);
  const tarball = join(scratch, readdirSync(scratch)[0]!);
  run('publint', 'run', '--strict', tarball);
  run('attw', '--format=ascii', tarball);

  const commit = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).trim();
  const sources = { tarball, git: `git+${pathToFileURL('.')}#${commit}` };
  for (const [index, host] of HOSTS.entries()) {
    for (const [kind, source] of Object.entries(sources)) {
      console.log(`${host.name}, from ${kind}`);
      const name = `${kind}_${index}`;
      await server.run('createdb', `--maintenance-db=${server.url}`, name);
      const project = new Project(join(scratch, name), host, new URL(name, server.url).href);
      project.checkCore(source);
      if (kind === 'tarball') project.checkIntegrations();
    }
  }
} finally {
  await server.destroy();
  rmSync(scratch, { recursive: true });
}
