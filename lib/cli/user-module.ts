import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { UserOptions } from '../logs/agent-core.js';
import { invalid } from './failure.js';

const USED = [
  'embedder',
  'payloadCodec',
  'timeouts',
  'dimensions',
  'hnswM',
  'hnswEfConstruction',
  'guard',
  'evaluator',
  'intentExtractor',
  'selector',
  'ranking',
  'requireReview',
  'parentScope',
  'agent',
] satisfies (keyof UserOptions)[];

type Exports = UserOptions & { default?: Exports };

/** Takes the options that a module exports by name, or in its default export. */
export async function loadUserModule(file: string): Promise<UserOptions> {
  let exports: Exports;
  try {
    exports = (await import(pathToFileURL(resolve(file)).href)) as Exports;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const advice = 'name the compiled file, or set NODE_OPTIONS="--import tsx"';
    throw invalid(
      `--module: ${message}${code === 'ERR_UNKNOWN_FILE_EXTENSION' ? `; ${advice}` : ''}`,
    );
  }

  // Compiled to CommonJS, a default export lies one level deeper.
  const all = { ...exports.default?.default, ...exports.default, ...exports };
  const found = USED.filter((name) => all[name] !== undefined);
  if (found.length === 0) throw invalid(`--module: ${file} exports none of ${USED.join(', ')}`);
  return Object.fromEntries(found.map((name) => [name, all[name]]));
}
