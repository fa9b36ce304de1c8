import { execFile } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterEach, beforeAll } from '@jest/globals';
import { build } from 'esbuild';
import { newFolder } from './embedded-database.js';

/** Gives a function that runs the script in a process of its own. Bundled, it starts quickly. */
export function useScript(script: URL) {
  const children: ChildProcess[] = [];
  let outfile;

  beforeAll(async () => {
    outfile = join(newFolder(), 'script.mjs');
    await build({
      entryPoints: [fileURLToPath(script)],
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      external: [
        '@nestjs/microservices',
        '@nestjs/websockets',
        '@nestjs/platform-express',
        'expo-sqlite',
      ],
      banner: {
        js: `const require = process.getBuiltinModule('module').createRequire('${script}');`,
      },
      logLevel: 'error',
    });
  });
  afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

  return (args: unknown[], nodeOptions: string[] = []) => {
    const running = promisify(execFile)(process.execPath, [...nodeOptions, outfile, ...args]);
    children.push(running.child);
    return running;
  };
}
