// Compiles each `ts` block of the README and the docs as its own module, against the built package,
// and likewise those of earlier releases. Those for the frameworks that only test/ai-7 installs are
// left to a run with --ai-7.
import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import ts from 'typescript';

const TS_BLOCK = /^ *```(?:ts|typescript)\b.*\n([^]*?)^ *```/dgm;

// Frozen. Each was written in a checkout of its release, by:
//   sed -n '/^ *```ts/,/^ *```$/p' README.md docs/*.md | gzip -n
const OLD_EXAMPLES = readdirSync('test/upgrade')
  .filter((name) => name.startsWith('from-'))
  .map((release) => `test/upgrade/${release}/examples.md.gz`);

/** Keeps each block on its own lines of the page, so that errors point into the page. */
function examplesOf(page: string) {
  const bytes = readFileSync(page);
  const text = String(page.endsWith('.gz') ? gunzipSync(bytes) : bytes);
  return [...text.matchAll(TS_BLOCK)].map(({ 1: code, indices }, index) => {
    const padding = text.slice(0, indices![1]![0]).replace(/[^\n]/g, '');
    return [resolve(`${page}.${index + 1}.ts`), padding + code] as const;
  });
}

const docs = readdirSync('docs').filter((name) => name.endsWith('.md'));
const pages = ['README.md', ...docs.map((name) => `docs/${name}`), ...OLD_EXAMPLES];
const isAi7 = process.argv.includes('--ai-7');
const needsAi7 = (code: string) => /from 'nestjs-mnemosyne\/(mastra|openai-agents)'/.test(code);
const examples = new Map(pages.flatMap(examplesOf).filter(([, code]) => needsAi7(code) === isAi7));
if (examples.size === 0) throw new Error('Found no examples to compile');

const { options } = ts.convertCompilerOptionsFromJson(
  {
    target: 'es2023',
    module: 'nodenext',
    moduleDetection: 'force',
    types: ['node'],
    strict: true,
    experimentalDecorators: true,
    skipLibCheck: true,
    noEmit: true,
    paths: {
      '@mastra/core/*': [resolve('test/ai-7/node_modules/@mastra/core/dist/*/index.d.ts')],
      '@openai/agents': [resolve('test/ai-7/node_modules/@openai/agents/dist/index.d.ts')],
    },
  },
  '.',
);
const host = ts.createCompilerHost(options);
host.readFile = (path) => examples.get(resolve(path)) ?? ts.sys.readFile(path);

const problems = ts.getPreEmitDiagnostics(ts.createProgram([...examples.keys()], options, host));
console.log(ts.formatDiagnostics(problems, host).replace(/(\.md|\.gz)\.\d+\.ts/g, '$1'));
console.log(`${examples.size} examples in ${pages.length} pages, ${problems.length} errors`);
process.exitCode = problems.length > 0 ? 1 : 0;
