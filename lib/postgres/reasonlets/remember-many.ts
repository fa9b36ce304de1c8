import { setImmediate } from 'node:timers/promises';
import { check } from '../../model/fields.js';
import { attempt } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { CaptureOptions } from '../../store/call-options.js';
import { rememberInput } from '../../store/store.schemas.js';
import type { RememberInput, RememberReceipt } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { withOwnIds } from '../playbook/copies.js';
import { rememberReceiptResult } from './receipts.js';
import { prepareRemember, rememberPrepared } from './remember.js';
import type { PreparedRemember } from './remember.js';

const BATCH_CAPTURES = 100;
const BATCH_GRAPH_CHARACTERS = 4_000_000;
/** Captures of different scopes are batched apart, so this many are looked at together. */
const WINDOW = 5_000;

const rememberBatchRoutine = new Routine({
  name: 'remember_batch',
  parameters: {
    scope: 'text',
    captures: 'jsonb',
    embeddings: 'vector[]',
    sketches: 'bit[]',
  },
  returns: result.list(rememberReceiptResult),
  access: 'write',
  dated: true,
  usesVectors: true,
  // A batch locks Reasonlets in the caller's order, so it gives up before a deadlock is declared.
  settings: { lock_timeout: `'100ms'` },
  declare: sql`receipts json[];`,
  body: sql`
    receipts := mnemosyne.remember_first_runs(
      _scope, _captures, _generation, _embeddings, _sketches, _began_at);
    RETURN array_to_json(ARRAY(
      SELECT coalesce(receipts[i], mnemosyne.remember_capture(
        _captures -> (i - 1), _generation, _embeddings[i], _sketches[i], _began_at))
      FROM generate_series(1, jsonb_array_length(_captures)) i));`,
});

export const routines = [rememberBatchRoutine];

type Receipt = Result<RememberReceipt>;

async function rememberBatch(
  context: Context,
  batch: PreparedRemember[],
  options: CaptureOptions,
): Promise<Receipt[]> {
  const args = {
    scope: batch[0]?.scope,
    captures: batch.map(({ capture }) => capture),
    embeddings: batch.map(({ embedding }) => embedding),
    sketches: batch.map(({ sketch }) => sketch),
  };
  const whole = await attempt(() => context.database.call(rememberBatchRoutine, args, options));
  if (whole.ok) return whole.value.map((value) => ({ ok: true, value }));
  // It may have been committed before the connection went, so a second try could count twice.
  if (whole.error.code === 'Unavailable') return batch.map(() => whole);

  const receipts: Receipt[] = [];
  for (const capture of batch) {
    receipts.push(await attempt(() => rememberPrepared(context, capture, options)));
  }
  return receipts;
}

/** Positions in `inputs`, grouped by scope within each window and otherwise in order. */
function groupByScope(inputs: RememberInput[]): number[][] {
  const groups: number[][] = [];
  for (let start = 0; start < inputs.length; start += WINDOW) {
    const byScope = new Map<unknown, number[]>();
    for (let index = start; index < Math.min(start + WINDOW, inputs.length); index++) {
      const scope = inputs[index]?.scope;
      if (!byScope.get(scope)?.push(index)) byScope.set(scope, [index]);
    }
    groups.push(...byScope.values());
  }
  return groups;
}

type Batch = Map<number, PreparedRemember>;

/** Gives batches by position in `inputs`. A capture that is refused gets its result at once. */
async function* prepareBatches(
  context: Context,
  inputs: RememberInput[],
  options: CaptureOptions,
  results: Receipt[],
): AsyncGenerator<Batch> {
  for (const group of groupByScope(inputs)) {
    let batch: Batch = new Map();
    let graphCharacters = 0;
    for (const index of group) {
      const prepared = await attempt(async () => {
        const input = await withOwnIds(context, inputs[index], options);
        return prepareRemember(context, check(rememberInput, input), options);
      });
      if (!prepared.ok) {
        results[index] = prepared;
        continue;
      }
      batch.set(index, prepared.value);
      graphCharacters += prepared.value.capture.reasonlet.graph_text.length;
      if (batch.size === BATCH_CAPTURES || graphCharacters > BATCH_GRAPH_CHARACTERS) {
        yield batch;
        batch = new Map();
        graphCharacters = 0;
      }
    }
    if (batch.size > 0) yield batch;
  }
}

export async function rememberMany(
  context: Context,
  inputs: RememberInput[],
  options: CaptureOptions,
): Promise<Receipt[]> {
  const results = new Array<Receipt>(inputs.length);
  const batches = prepareBatches(context, inputs, options, results);
  const written = new Map<string, number>();

  async function store(batch: Batch): Promise<void> {
    const captures = [...batch.values()];
    const { scope } = captures[0]!;
    written.set(scope, (written.get(scope) ?? 0) + captures.length);
    const receipts = await rememberBatch(context, captures, options);
    [...batch.keys()].forEach((index, position) => (results[index] = receipts[position]!));
  }

  // The next batch is prepared while the server works, once this one is on its way.
  try {
    let next = await batches.next();
    while (!next.done) {
      [, next] = await Promise.all([store(next.value), setImmediate().then(() => batches.next())]);
    }
  } finally {
    for (const [scope, cues] of written) context.indexer.note(scope, cues, options);
  }
  return results;
}
