// Bundles the page into a module of two strings, so that the library reads no file at run time
// and survives being bundled by its host.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

/** Dagre's own bundle holds graphlib. */
const BUNDLED = ['preact', '@dagrejs/dagre', '@dagrejs/graphlib'];

const folder = dirname(fileURLToPath(import.meta.url));

function noticeOf(name) {
  const entry = createRequire(import.meta.url).resolve(name);
  const root = entry.slice(0, entry.lastIndexOf(join(name, '/')));
  return `/*! ${name}\n\n${readFileSync(join(root, name, 'LICENSE'), 'utf8')}*/\n`;
}

function bundle(entry) {
  const options = { bundle: true, minify: true, format: 'esm', legalComments: 'none' };
  const target = ['chrome123', 'firefox126', 'safari17.5'];
  const entryPoints = [join(folder, entry)];
  return buildSync({ ...options, target, entryPoints, write: false }).outputFiles[0].text;
}

// A browser hashes the script after it has turned CRLF into LF.
const notices = BUNDLED.map(noticeOf).join('').replaceAll('\r', '');

const output = join(folder, '../page.generated.ts');
const text =
  `export const SCRIPT: string = ${JSON.stringify(bundle('main.tsx') + notices)};\n` +
  `export const STYLE: string = ${JSON.stringify(bundle('styles/index.css'))};\n`;
// Another check may be reading the file.
if (!existsSync(output) || readFileSync(output, 'utf8') !== text) writeFileSync(output, text);
