import { statSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { compareCitus } from './suites/citus.js';
import { compareConversations } from './suites/conversation.js';
import { timeInterfaces } from './suites/interfaces/index.js';
import { timeParent } from './suites/parent.js';
import { compareDistinct, comparePeers, compareTop } from './suites/peers.js';
import { compareRecall } from './suites/recall.js';
import { checkScale } from './suites/scale.js';
import { drawChart } from './support/chart.js';
import type { Panel } from './support/chart.js';
import { clusteredVectors, realSentences } from './support/data-sets.js';
import type { DataSet } from './support/data-sets.js';
import { onServer, serverUrl } from './support/database.js';

// The peers must send nothing anywhere, whatever this shell has set.
process.env.MASTRA_TELEMETRY_DISABLED = 'true';
for (const name of Object.keys(process.env)) {
  if (/^LANG(CHAIN|SMITH)_/.test(name)) delete process.env[name];
}

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    dimensions: { type: 'string', multiple: true, default: ['384', '1536'] },
    data: { type: 'string', multiple: true },
    cache: { type: 'string', default: '.data' },
    size: { type: 'string', multiple: true },
    chart: { type: 'string' },
    cues: { type: 'string', default: '1000000' },
    help: { type: 'boolean' },
  },
});

const dimensions = flags.dimensions.map(Number);
const sizes = flags.size?.map(Number);
const folder = flags.data?.find((path) => statSync(path).isDirectory());
const files = flags.data?.filter((path) => path !== folder) ?? [];

/** Runs a comparison on the real sentences, or else on clustered vectors of each length. */
async function onEachDataSet(compare: (set: DataSet) => Promise<Panel['cells']>, chart?: string) {
  const sets =
    files.length > 0
      ? [() => realSentences(files, sizes)]
      : dimensions.map((length) => () => clusteredVectors(length, sizes));
  const panels = [];
  for (const make of sets) {
    const set = make();
    panels.push({ title: set.title, cells: await compare(set) });
  }
  if (chart) writeFileSync(chart, drawChart(panels));
}

async function recall(): Promise<void> {
  if (files.length === 0)
    return console.log('\nThe recall suite needs --data FILE, and was left out.');
  for (const length of dimensions) await compareRecall(files, length, sizes);
}

async function conversation(): Promise<void> {
  if (!folder) return console.log('\nThe conversation suite needs --data DIR, and was left out.');
  await compareConversations(folder, flags.cache, sizes?.[0]);
}

async function citus(): Promise<void> {
  const bin = process.env.MNEMOSYNE_CITUS_BIN;
  if (!bin) return console.log('\nThe citus suite needs MNEMOSYNE_CITUS_BIN, and was left out.');
  await compareCitus(bin);
}

const SUITES: Record<string, () => Promise<void>> = {
  conversation,
  peers: () => onEachDataSet(comparePeers, flags.chart),
  search: () => onEachDataSet(compareTop, flags.chart),
  distinct: () => onEachDataSet(compareDistinct),
  recall,
  parent: () => timeParent(sizes),
  interfaces: timeInterfaces,
  citus,
  scale: () => checkScale(Number(flags.cues)),
};

const USAGE = `Usage: DATABASE_URL=postgres://… npm run bench -- [suite…] [options]

Suites: ${Object.keys(SUITES).join(', ')}.
The default is all but scale, and search, which is the first comparison of peers alone.
The URL needs a superuser. Each suite creates and drops databases of its own.
The citus suite starts servers, from the bin folder of a PostgreSQL with Citus in MNEMOSYNE_CITUS_BIN.

For conversation:
  --data DIR      files of recorded conversations, as backtest takes them
  --cache DIR     keeps their MiniLM vectors, which the first run takes long to make (default .data)

For peers, search, distinct and recall, and each may be repeated:
  --dimensions N  the length of the vectors (default 384 and 1536)
  --data FILE     real sentences: labelled JSON Lines, with NAME.minilm.i16 beside it

  --size N        replaces the usual sizes: a scope's vectors in those four, the tenants in parent, and the conversations
                  of each file in conversation
  --chart FILE    for peers and search: writes the search times as SVG
  --cues N        for scale (default 1000000)`;

const usual = Object.keys(SUITES).filter((name) => name !== 'scale' && name !== 'search');
const chosen = positionals.length > 0 ? positionals : usual;
if (flags.help || !serverUrl || chosen.some((name) => !Object.hasOwn(SUITES, name))) {
  console.log(USAGE);
  process.exit(flags.help ? 0 : 2);
}

const [server] = await onServer(`
  SELECT current_setting('server_version') AS postgres, current_setting('shared_buffers') AS buffers,
         current_setting('fsync') AS fsync, default_version AS pgvector
  FROM pg_available_extensions WHERE name = 'vector'`);
console.log(
  `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}, ` +
    `PostgreSQL ${server.postgres} (shared_buffers ${server.buffers}, fsync ${server.fsync}), ` +
    `pgvector ${server.pgvector}`,
);
for (const name of chosen) await SUITES[name]!();
