import { JSONParser } from '@streamparser/json';
import { MnemosyneException } from '../model/result.js';
import { LINE_CHARACTERS, parseLine, readLines } from '../postgres/transfer/read-lines.js';
import { fieldsOf } from '../transcript/formats/shapes.js';

/** Enough of a file's start to tell what kind it is. */
const HEAD_BYTES = 256;

/** A conversation or a span, as the file has it. */
export interface LogRecord {
  /** Where it stands, such as `line 3`. */
  place: string;
  characters: number;
  value: unknown;
}

export function badRecord(place: string, problem: string): MnemosyneException {
  return new MnemosyneException('Validation', `${place}: ${problem}`);
}

export function readAt<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) throw badRecord(place, 'is nested too deeply');
    throw error instanceof MnemosyneException ? badRecord(place, error.message) : error;
  }
}

/** Streams the records of JSON Lines, a JSON array, indented JSON objects, or OTLP JSON. */
export async function openRecords(
  source: AsyncIterable<Buffer>,
): Promise<{ areSpans: boolean; records: AsyncIterable<LogRecord> }> {
  const { head, whole } = await peek(source);
  const isArray = head.startsWith('[');
  if (/^\[?\s*\{\s*"(resourceSpans|batches)"/.test(head)) {
    const root = isArray ? '$.*' : '$';
    const paths = ['resourceSpans', 'batches'].map((it) => `${root}.${it}.*.scopeSpans.*.spans.*`);
    return { areSpans: true, records: readValues(whole, 'span', [...paths, `${root}.messages`]) };
  }
  if (isArray) {
    return { areSpans: false, records: withMessagesJoined(readValues(whole, 'item', ['$.*'])) };
  }
  const isIndented = /^\{\s*\n/.test(head);
  const records = isIndented ? readValues(whole, 'object', ['$']) : readRecordLines(whole);
  return { areSpans: false, records };
}

async function peek(source: AsyncIterable<Buffer>) {
  const iterator = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  for (let next; start.length < HEAD_BYTES && !(next = await iterator.next()).done;) {
    start = Buffer.concat([start, next.value]);
  }
  async function* whole() {
    try {
      yield start;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head: start.toString().trimStart(), whole: whole() };
}

/** A line is parsed when its value is read, so one that is broken does not end the file. */
async function* readRecordLines(source: AsyncIterable<Buffer>): AsyncGenerator<LogRecord> {
  for await (const line of readLines(source)) {
    yield {
      place: `line ${line.number}`,
      characters: line.text.length,
      get value() {
        return parseLine(line).record;
      },
    };
  }
}

type Element = LogRecord & { isFirst: boolean };

/** The values before a fault come before its error. */
async function* readValues(source: AsyncIterable<Buffer>, noun: string, paths: string[]) {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const parser = new JSONParser({ paths, keepStack: false, separator: '' });
  const ready: Element[] = [];
  let [number, characters] = [1, 0];
  parser.onValue = ({ value, key }) => {
    ready.push({ place: `${noun} ${number++}`, characters, value, isFirst: key === 0 });
    characters = 0;
  };

  function* parse(write: () => void) {
    let problem;
    try {
      write();
    } catch (error) {
      // The parser's message quotes the file.
      const isEncoding = fieldsOf(error).code === 'ERR_ENCODING_INVALID_ENCODED_DATA';
      problem = isEncoding ? 'is not UTF-8 text' : 'is not JSON, or is cut off';
    }
    yield* ready.splice(0);
    if (characters > LINE_CHARACTERS) problem = `is longer than ${LINE_CHARACTERS} characters`;
    if (problem) throw badRecord(`${noun} ${number}`, problem);
  }

  for await (const chunk of source) {
    yield* parse(() => {
      const text = decoder.decode(chunk, { stream: true });
      characters += text.length;
      parser.write(text);
    });
  }
  yield* parse(() => parser.end());
}

/** An array of messages is one conversation, whether it is the file, a line of it, or an item. */
async function* withMessagesJoined(elements: AsyncIterable<Element>): AsyncGenerator<LogRecord> {
  let open: (LogRecord & { value: unknown[] }) | undefined;
  let number = 0;
  for await (const element of elements) {
    const { messages, role, type, lc } = fieldsOf(element.value);
    if (element.isFirst) {
      if (open) yield open;
      const isMessage = messages === undefined && (role ?? type ?? lc) !== undefined;
      open = isMessage ? { place: `array ${++number}`, characters: 0, value: [] } : undefined;
    }
    if (!open) {
      yield element;
      continue;
    }
    open.value.push(element.value);
    open.characters += element.characters;
    if (open.characters > LINE_CHARACTERS) {
      throw badRecord(open.place, `is longer than ${LINE_CHARACTERS} characters`);
    }
  }
  if (open) yield open;
}
