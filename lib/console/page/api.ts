import type { Json } from '../../model/json.js';
import { PAGE_HEADER } from '../protocol.js';
import type { Input, Operation, Output } from '../protocol.js';
import { Failure, reasonFor } from './failure.js';

/** A value as it arrives through JSON. */
export type Wire<T> = T extends Date
  ? string
  : T extends Json
    ? T
    : { [Key in keyof T]: Wire<T[Key]> };

export type Query<Name extends Operation> = Omit<Input<Name>, 'scope'> & { scope?: string };
export type Answer<Name extends Operation> = Wire<Output<Name>>;

export const scope = new URLSearchParams(location.search).get('scope') ?? '';

const api = `${location.origin}${location.pathname.replace(/\/$/, '')}/api/`;

/** Longer than a recall may wait for the host's models, with their default time-outs. */
const TIMEOUT_MS = 30_000;

/** Characters that hide or reorder text for a reviewer, though a model reads them. */
const DECEPTIVE = /[\u200B\u202A-\u202E\u2060-\u2069\uFEFF\u{E0000}-\u{E007F}]/gu;

const reveal = (text: string) =>
  text.replace(DECEPTIVE, (found) => `‹U+${found.codePointAt(0)!.toString(16).toUpperCase()}›`);

/** Undoes `reveal` in what a person edited, for each such character that they left in. */
export function conceal<T>(value: T): T {
  const json = JSON.stringify(value).replace(/‹U\+([\dA-F]{4,5})›/g, (shown, code: string) => {
    const character = String.fromCodePoint(Number.parseInt(code, 16));
    return reveal(character) === shown ? character : shown;
  });
  return JSON.parse(json) as T;
}

/** Reads a field such as `exactName`, which `reveal` leaves as it was stored. */
export const readExact = (encoded: string): unknown => JSON.parse(decodeURIComponent(encoded));

function parse(text: string): unknown {
  try {
    return JSON.parse(reveal(text));
  } catch {
    return undefined;
  }
}

/** Fails only with a {@link Failure}. */
export async function call<Name extends Operation>(
  operation: Name,
  input: Query<Name>,
  signal?: AbortSignal,
): Promise<Answer<Name>> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  function noAnswer(): never {
    throw Failure.of(operation, timeout.aborted ? 'TimedOut' : 'Unreachable');
  }

  const response = await fetch(api + operation, {
    method: 'POST',
    headers: { 'content-type': 'application/json', [PAGE_HEADER]: '1' },
    body: JSON.stringify({ scope, ...input }),
    redirect: 'manual',
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch(noAnswer);
  const body = parse(await response.text().catch(noAnswer));
  if (response.ok && body) return body as Answer<Name>;
  throw Failure.of(operation, reasonFor(response, body));
}
