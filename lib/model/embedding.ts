import { MnemosyneException } from './result.js';

export type Embedding = ArrayLike<number>;

const LARGEST_FLOAT32 = 3.4028234663852886e38;
const UNIT_TOLERANCE = 1e-7;

/** Checks an embedding and scales it to length 1, where the inner product is the cosine. */
export function toUnitVector(embedding: unknown, dimensions: number): Float32Array {
  const values = embedding as Embedding | null;
  if (typeof values !== 'object' || typeof values?.length !== 'number') {
    throw invalid('must be an array of numbers');
  }
  if (values.length !== dimensions) {
    throw invalid(`must have ${dimensions} values, but has ${values.length}`);
  }

  let squares = 0;
  for (let i = 0; i < dimensions; i++) {
    const value = values[i]!;
    if (!Number.isFinite(value)) throw invalid('must hold only finite numbers');
    squares += value * value;
  }
  if (squares === 0) throw invalid('must not have a norm of zero');
  if (squares > LARGEST_FLOAT32) throw invalid('has squares that overflow single precision');

  // Leaving a unit vector as it is lets an export import to the same bits.
  const norm = Math.sqrt(squares);
  const scale = Math.abs(norm - 1) < UNIT_TOLERANCE ? 1 : 1 / norm;
  const unit = new Float32Array(dimensions);
  for (let i = 0; i < dimensions; i++) unit[i] = values[i]! * scale;
  return unit;
}

function invalid(problem: string): MnemosyneException {
  return new MnemosyneException('Validation', `embedding: ${problem}`);
}

export function innerProduct(a: Embedding, b: Embedding): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i]! * b[i]!;
  return sum;
}
