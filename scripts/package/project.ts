import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OPTIONAL_PEERS as PEERS_BY_SUBPATH } from '../../lib/module/optional-peers.js';
import type { Host } from './hosts.js';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const ai7 = JSON.parse(readFileSync('test/ai-7/package.json', 'utf8'));
const OPTIONAL_PEERS = Object.keys(manifest.peerDependenciesMeta);

/** Published versions that the subpaths do not support, or that 0.1.0 could not be installed beside. */
const OTHER_PEERS = ['@electric-sql/pglite@0.6.4', 'ai@7', 'fs-native-extensions@1.6.0'];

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
    this.install(source, ...this.hostPackages);
    const present = OPTIONAL_PEERS.filter((name) =>
      existsSync(join(this.folder, 'node_modules', name)),
    );
    assert.deepEqual(present, [], 'optional peers should not be installed');
    this.checkReadmeLinks();

    assert.match(this.compileAndRun('core'), /remembered and recalled/);
    for (const command of ['nestjs-mnemosyne', 'mnemosyne']) {
      assert.match(this.run('npx', '--no', '--', command, 'status', '--json'), /"ready": ?true/);
    }
  }

  /** An app that already has other versions of optional peers can install the package and use it. */
  checkBesideOtherPeers(source: string): void {
    for (const name of OPTIONAL_PEERS) assert.equal(manifest.peerDependencies[name], '*', name);
    this.install('--save-exact', ...OTHER_PEERS, ...this.hostPackages);
    this.install(source);
    assert.match(this.compileAndRun('core'), /remembered and recalled/);
  }

  /** Adds the optional peers, loads every subpath, runs on the embedded database and serves MCP. */
  checkIntegrations(): void {
    // The versions that the tests ran with: some later ones need a later Node.
    const versions = {
      ...ai7.devDependencies,
      ...manifest.devDependencies,
      ...this.host.optionalPeers,
    };
    const peers = OPTIONAL_PEERS.map((name) => `${name}@${versions[name]}`);
    this.install(...peers, `@nestjs/platform-express@${this.host.nest}`);

    const subpaths = Object.keys(manifest.exports).filter((path) => !path.endsWith('.json'));
    const exports = subpaths.map(
      (path, index) => `export * as subpath${index} from '${path.replace('.', manifest.name)}';`,
    );
    this.write('subpaths.ts', exports.join('\n'));
    this.compileAndRun('subpaths');
    assert.match(this.compileAndRun('embedded'), /remembered and recalled/);
    assert.match(this.compileAndRun('mcp'), /reported over MCP/);
  }

  /** Makes each installed peer claim a future version, which its subpath must refuse. */
  checkUnsupportedPeers(): void {
    const checks = Object.entries(PEERS_BY_SUBPATH).flatMap(([subpath, peers]) =>
      Object.keys(peers).map((name) => ({ subpath, name })),
    );
    assert.deepEqual(checks.map(({ name }) => name).sort(), OPTIONAL_PEERS.toSorted());

    for (const { subpath, name } of checks) {
      const path = join('node_modules', name, 'package.json');
      const original = readFileSync(join(this.folder, path), 'utf8');
      this.write(path, JSON.stringify({ ...JSON.parse(original), version: '99.0.0' }));
      const load = this.host.type === 'module' ? 'import' : 'require';
      this.write('load.js', `${load}('${manifest.name}/${subpath}');`);
      const { stderr } = spawnSync(process.execPath, ['load.js'], { cwd: this.folder });
      this.write(path, original);
      assert.match(String(stderr), new RegExp(`99.0.0 is installed. Run: npm install .*"${name}@`));
    }
  }

  private checkReadmeLinks(): void {
    const installed = join(this.folder, 'node_modules', manifest.name);
    const readme = readFileSync(join(installed, 'README.md'), 'utf8');
    const links = Array.from(readme.matchAll(/\]\((?!https:)([^)#]+)/g), ([, path]) => path!);
    const missing = links.filter((path) => !existsSync(join(installed, path)));
    assert.deepEqual(missing, [], 'the package should hold what its README links to');
  }

  private get hostPackages(): string[] {
    const { nest, packages } = this.host;
    const framework = ['common', 'core', 'typeorm'].map((name) => `@nestjs/${name}@${nest}`);
    return [...framework, ...packages, 'pg', '@types/node@20'];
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
