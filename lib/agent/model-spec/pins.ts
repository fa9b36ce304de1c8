import { METADATA_KEY } from '../../transcript/transcript.js';
import type { Pin } from '../turn/advice-placement.js';
import type { ProviderData, ResponsePart } from './model-spec.types.js';

// A part's `providerMetadata` stays in the messages, as its `providerOptions`. The pin goes on a
// response's first text or tool call. Its first signed reasoning has a copy, since that is refused
// without the pin, and a host may keep either without the other.

export function isSigned(data: ProviderData = {}): boolean {
  return Object.values(data).some((entry) => entry?.signature ?? entry?.redactedData);
}

export function pinContent<Part extends ResponsePart>(content: Part[], pin: Pin): Part[] {
  const carriers = [
    content.find(({ type, text }) => type === 'tool-call' || (type === 'text' && text)),
    content.find(
      ({ type, providerMetadata }) => type === 'reasoning' && isSigned(providerMetadata),
    ),
  ];
  return content.map((part) => (carriers.includes(part) ? pinned(part, pin) : part));
}

export function pinStream<Chunk extends ResponsePart>(pin: Pin): TransformStream<Chunk, Chunk> {
  let reasoning: Chunk | undefined;
  let text: Chunk | undefined;
  // An empty text is dropped from the messages, so a text keeps the pin only once it has a delta.
  let isKept = false;

  function carriesPin(chunk: Chunk): boolean {
    const { type, id, delta, providerMetadata } = chunk;
    if (type === 'tool-call' && !isKept) return (isKept = true);
    if (type === 'text-start' && !isKept) text = chunk;
    if (type.startsWith('reasoning') && isSigned(providerMetadata)) reasoning ??= chunk;

    const carrier = type.startsWith('text') ? text : type.startsWith('reasoning') && reasoning;
    if (!carrier || carrier.id !== id) return false;
    isKept ||= type === 'text-delta' && Boolean(delta);
    // A part keeps the metadata of its last chunk that has any.
    return chunk === carrier || providerMetadata !== undefined;
  }

  return new TransformStream({
    transform: (chunk, out) => out.enqueue(carriesPin(chunk) ? pinned(chunk, pin) : chunk),
  });
}

function pinned<Part extends ResponsePart>(part: Part, pin: Pin): Part {
  return { ...part, providerMetadata: { ...part.providerMetadata, [METADATA_KEY]: pin } };
}
