// Commands that store users' text may not have been told of the application's codec.
import { Option } from 'commander';
import { holdsEncodedPayloads } from '../postgres/migrator/encoded-payloads.js';
import { readJsonLines } from '../postgres/transfer/read-lines.js';
import { invalid } from './failure.js';
import type { Invocation } from './invocation.js';

export interface PlaintextFlag {
  plaintext?: boolean;
}

export const plaintextOption = () =>
  new Option('--plaintext', 'store payloads as they are, though a payloadCodec is in use');

const needsCodec = (reason: string) =>
  invalid(`${reason}: name the payloadCodec with --module, or add --plaintext`);

async function mayLeak(cli: Invocation, { plaintext }: PlaintextFlag): Promise<boolean> {
  return !(await cli.userOptions()).payloadCodec && !plaintext;
}

/** Refuses to store plain text beside encoded payloads. */
export async function refuseToMixPlaintext(cli: Invocation, flags: PlaintextFlag): Promise<void> {
  // Without a schema the command itself says what is wrong.
  if (!(await mayLeak(cli, flags)) || (await cli.schemaStatus()).pending.length > 0) return;
  if (await holdsEncodedPayloads(await cli.dataSource())) {
    throw needsCodec('this database holds encoded payloads');
  }
}

/** Refuses to store as plain text what an export's source had encoded. Gives the whole export. */
export async function refuseToDropCodec(
  cli: Invocation,
  flags: PlaintextFlag,
  source: AsyncIterable<Buffer>,
): Promise<AsyncIterable<Buffer>> {
  if (!(await mayLeak(cli, flags))) return source;

  // Standard input can be read only once, so the chunks that hold the header are kept.
  const rest = source[Symbol.asyncIterator]();
  const read: Buffer[] = [];
  async function* keeping() {
    for (let next = await rest.next(); !next.done; next = await rest.next()) {
      read.push(next.value);
      yield next.value;
    }
  }
  async function* whole() {
    yield* read.splice(0);
    yield* { [Symbol.asyncIterator]: () => rest };
  }

  const { value: header } = await readJsonLines(keeping()).next();
  if (header?.record.codec) throw needsCodec('this export comes from a database with a codec');
  return whole();
}
