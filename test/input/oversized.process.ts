import { ReasonletStore } from 'nestjs-mnemosyne';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { capture, graphOf } from '../support/fixtures.js';
import { bootStandalone } from '../support/standalone.js';

const wrap = (times, around) => Array.from({ length: times }).reduce(around, 0);
const cyclic: unknown[] = [];
cyclic.push(cyclic, cyclic);

const contents = {
  cyclic,
  deep: wrap(100_000, (inner) => [inner]),
  doubling: wrap(28, (inner) => [inner, inner]),
  sparse: new Array(2 ** 32 - 1),
  repeated: Array(100_000).fill('x'.repeat(100_000)),
};
const changes = [
  ...Object.values(contents).map((value) => ({
    graph: { ...graphOf('a'), properties: { value } },
  })),
  { question: '😀'.repeat(50_000_000), embedding: [] },
  { embedding: contents.sparse },
  { provenance: { source: 'test', tags: contents.sparse } },
];

// Never connected: whatever gets as far as the database is Unavailable.
const app = await bootStandalone(new DataSource({ type: 'postgres', driver: pg }));
const store = app.get(ReasonletStore);
const results = await Promise.all(
  changes.map((each) => store.remember({ ...capture('a'), ...each })),
);
console.log(JSON.stringify(results));
