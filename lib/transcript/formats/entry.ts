import type { CallRequest, CallResult } from '../transcript.builder.js';

export interface LoggedCall extends CallRequest {
  /** For a format that keeps a result with its call. */
  result?: CallResult;
}

export interface LoggedResponse {
  kind: 'response';
  text: string;
  calls: LoggedCall[];
  /** It is part of the response just before it, if there is one. */
  continues?: boolean;
  /** A fine-tuning file gave it a weight of 0. */
  isNoExample?: boolean;
}

/** What a message says, whatever its format. */
export type Entry =
  | { kind: 'system' | 'user'; text: string }
  | LoggedResponse
  | { kind: 'result'; result: CallResult }
  /** Calls or results are missing here, as where a summary has replaced them. */
  | { kind: 'gap' }
  /** A call waits for a person's approval. */
  | { kind: 'pause' };

/** What a part of a message's content says. `break` ends a response within a message. */
export type Part =
  | { kind: 'text'; text: string }
  | { kind: 'call'; call: LoggedCall }
  | { kind: 'break' }
  | Extract<Entry, { kind: 'result' | 'gap' | 'pause' }>;

export const asText = (text: string | null | undefined): Part[] =>
  text ? [{ kind: 'text', text }] : [];
export const asCall = (call: LoggedCall): Part[] => [{ kind: 'call', call }];
export const asResult = (result: CallResult) => [{ kind: 'result' as const, result }];

export function textOf(parts: Part[]): string {
  return parts.flatMap((part) => (part.kind === 'text' ? part.text : [])).join('\n');
}

/** Anthropic's API has results in the user's role. Those alone do not begin a turn. */
export function fromUser(parts: Part[]): Entry[] {
  const [text, others] = [textOf(parts), parts.filter(isEntry)];
  return text || others.length === 0 ? [...others, { kind: 'user', text }] : others;
}

export function fromModel(parts: Part[]): Entry[] {
  const responses: Part[][] = [[]];
  for (const part of parts) {
    if (part.kind === 'break') responses.push([]);
    else responses.at(-1)!.push(part);
  }
  const spoken = responses.filter(({ length }) => length > 0);
  return (spoken.length > 0 ? spoken : [[]]).flatMap((own): Entry[] => {
    const calls = own.flatMap((part) => (part.kind === 'call' ? part.call : []));
    const others = own.filter(isEntry);
    const isResponse = own.length === 0 || others.length < own.length;
    return isResponse ? [{ kind: 'response', text: textOf(own), calls }, ...others] : others;
  });
}

export function isEntry(part: Part): part is Part & Entry {
  return part.kind === 'result' || part.kind === 'gap' || part.kind === 'pause';
}
