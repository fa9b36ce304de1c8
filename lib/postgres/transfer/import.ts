import { Readable } from 'node:stream';
import { check } from '../../model/fields.js';
import { waitFor } from '../../store/deadline.js';
import { importInput } from '../../store/store.schemas.js';
import type { ImportReport } from '../../store/store.types.js';
import { pinRoutine } from '../connection/pin-model.js';
import type { Session } from '../connection/session.js';
import type { Context } from '../context.js';
import { operation } from '../operation.js';
import { takeOverExport } from './export.js';
import { upgraderOfFormat2 } from './format-2.js';
import { beginImportRoutine, endImportRoutine } from './import-routines.js';
import { Importer } from './importer.js';
import { badLine, onLine, readJsonLines } from './read-lines.js';
import type { Line } from './read-lines.js';
import { endRecord, headerRecord } from './records.js';

type Chunks = AsyncIterable<string | Uint8Array>;

async function begin(context: Context, session: Session, scope: string, { number, record }: Line) {
  const { dimensions, model, format } = onLine(number, () => check(headerRecord, record));
  if (dimensions !== context.dimensions) {
    throw badLine(number, `dimensions: are ${dimensions}, but ${context.dimensions} here`);
  }
  await session.call(pinRoutine, { otherModel: model });
  const mayHaveMarkers = await session.call(beginImportRoutine, { scope, fileModel: model });
  return { format, importer: new Importer(context, session, scope, mayHaveMarkers) };
}

async function importLines(context: Context, session: Session, scope: string, source: Chunks) {
  let begun: { format: number; importer: Importer } | undefined;
  let report: ImportReport | undefined;
  const upgrade = upgraderOfFormat2();
  let records = 0;
  let lastLine = 0;

  try {
    for await (const line of readJsonLines(source)) {
      const { number, record } = line;
      lastLine = number;
      if (report) throw badLine(number, 'comes after the end of the export');
      if (!begun) {
        begun = await begin(context, session, scope, line);
      } else if (record.type === 'end') {
        report = await begun.importer.finish(begun.format);
        const written = onLine(number, () => check(endRecord, record)).records;
        if (written !== records) {
          throw badLine(number, `the export had ${written} records, but the source has ${records}`);
        }
        await session.call(endImportRoutine, { scope, line: number });
      } else {
        for (const current of begun.format === 2 ? upgrade(record) : [record]) {
          await begun.importer.add({ ...line, record: current });
        }
        records++;
      }
    }
  } finally {
    // A batch under way holds earlier lines, so its failure goes before any other.
    await begun?.importer.settle();
  }
  if (!report) throw badLine(lastLine + 1, 'the source stops before the end record');
  return report;
}

/** A source that stalls must not keep the transaction, and its lock on the scope, open for ever. */
async function* untilStalled(stream: Readable, { settings }: Session): Chunks {
  const deadline = { signal: settings.signal, timeoutMs: settings.maintenanceTimeoutMs };
  const chunks = (stream as Chunks)[Symbol.asyncIterator]();
  for (;;) {
    const next = await waitFor(chunks.next(), deadline, 'data from the source');
    if (next.done) return;
    yield next.value;
  }
}

export const importScope = operation(importInput, async (context, { scope, source }, options) => {
  const stream = source instanceof Readable ? source : Readable.from(source);
  // Reading reports it. Unheard while a connection is awaited, it would end the process.
  stream.on('error', () => undefined);
  try {
    const target = { ...options, scope };
    const exportOn = takeOverExport(stream, context, target);
    const report = await context.database.withImportSession(target, (session) =>
      session.atomically(() =>
        importLines(context, session, scope, exportOn?.(session) ?? untilStalled(stream, session)),
      ),
    );
    context.indexer.note(scope, report.cues, options);
    return report;
  } finally {
    stream.destroy();
  }
});
