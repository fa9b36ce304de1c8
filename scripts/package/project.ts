import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from './hosts.js';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const OPTIONAL_PEERS = Object.keys(manifest.peerDependenciesMeta);

/** An app in an empty folder, which gets the package only through npm. */
export class Project {
  constructor(
    private readonly folder: string,
    private readonly host: Host,
    private readonly databaseUrl: string,
  ) {
    cpSync(new URL('app', import.meta.url), folder, { recursive: true });
    this.write('package.json', JSON.stringify({ private: true, type: host.type }));
  }

  /** Runs remember and recall on a server, and the CLI, with no optional peer. */
  checkCore(source: string): void {
    const { nest, packages } = this.host;
    const framework = ['common', 'core', 'typeorm'].map((name) => `@nestjs/${name}@${nest}`);
    this.install(source, ...framework, ...packages, 'pg', '@types/node@20');
    const present = OPTIONAL_PEERS.filter((name) =>
      existsSync(join(this.folder, 'node_modules', name)),
    );
    assert.deepEqual(present, [], 'optional peers should not be installed');

    assert.match(this.compileAndRun('core'), /remembered and recalled/);
    assert.match(this.run('npx', '--no', '--', 'mnemosyne', 'status', '--json'), /"ready": ?true/);
  }

  /** Adds the optional peers, loads every subpath, and runs on the embedded database. */
  checkIntegrations(): void {
    const versions = { ...manifest.peerDependencies, ...this.host.optionalPeers };
    this.install(...OPTIONAL_PEERS.map((name) => `${name}@${versions[name]}`));

    const subpaths = Object.keys(manifest.exports).filter((path) => !path.endsWith('.json'));
    const exports = subpaths.map(
      (path, index) => `export * as subpath${index} from '${path.replace('.', manifest.name)}';`,
    );
    this.write('subpaths.ts', exports.join('\n'));
    this.compileAndRun('subpaths');
    assert.match(this.compileAndRun('embedded'), /remembered and recalled/);
  }

  private install(...packages: string[]): void {
    this.run('npm', 'install', '--no-audit', '--no-fund', '--loglevel=error', ...packages);
  }

  private compileAndRun(entry: string): string {
    const compilerOptions = {
      module: this.host.module,
      target: 'es2023',
      types: ['node'],
      strict: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      skipLibCheck: true,
    };
    this.write('tsconfig.json', JSON.stringify({ compilerOptions, files: [`${entry}.ts`] }));
    this.run('npx', '--no', 'tsc');
    // Jest cannot require() an ES module, so a CommonJS app must not need to.
    const flags = this.host.type === 'commonjs' ? ['--no-experimental-require-module'] : [];
    return this.run(process.execPath, ...flags, `${entry}.js`);
  }

  private write(name: string, text: string): void {
    writeFileSync(join(this.folder, name), text);
  }

  private run(program: string, ...args: string[]): string {
    const env = { ...process.env, DATABASE_URL: this.databaseUrl };
    return execFileSync(program, args, { cwd: this.folder, env, encoding: 'utf8' });
  }
}
