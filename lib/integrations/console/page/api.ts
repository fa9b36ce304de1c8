import type { Json } from '../../../model/json.js';
import { PAGE_HEADER } from '../protocol.js';
import type { Input, Operation, Output } from '../protocol.js';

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

const SIGNED_OUT = 'You are signed out. Reload the page to sign in again';

/** Characters that hide or reorder text for a reviewer, though a model reads them. */
const DECEPTIVE = /[\u200B\u202A-\u202E\u2060-\u2069\uFEFF\u{E0000}-\u{E007F}]/gu;

const reveal = (text: string) =>
  text.replace(DECEPTIVE, (found) => `‹U+${found.codePointAt(0)!.toString(16).toUpperCase()}›`);

export async function call<Name extends Operation>(
  operation: Name,
  input: Query<Name>,
  signal?: AbortSignal,
): Promise<Answer<Name>> {
  const response = await fetch(api + operation, {
    method: 'POST',
    headers: { 'content-type': 'application/json', [PAGE_HEADER]: '1' },
    body: JSON.stringify({ scope, ...input }),
    redirect: 'manual',
    signal,
  }).catch((cause: unknown) => {
    throw new Error('The server cannot be reached', { cause });
  });
  if (response.ok) return JSON.parse(reveal(await response.text())) as Answer<Name>;
  if (response.status === 401 || response.type === 'opaqueredirect') throw new Error(SIGNED_OUT);

  // A proxy or the host's exception filter may answer in any shape.
  const body = (await response.json().catch(() => null)) as { message?: unknown } | null;
  const message = body?.message;
  throw new Error(typeof message === 'string' ? message : `The server answered ${response.status}`);
}
