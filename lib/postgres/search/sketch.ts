/*
 * A sketch is the signs of a vector after a fixed random rotation. Two sketches differ in each bit
 * with probability angle / π, whatever the model, so Hamming distance estimates the angle with a
 * known spread. Sketches are stored: the seed and the transform can never change.
 */

export const SKETCH_BITS = 1024;
const LONGEST = 4096;
const ROUNDS = 2;

const SIGNS = Array.from({ length: ROUNDS }, (_, round) => randomSigns(0x6d6e656d + round));
const scratch = new Float64Array(LONGEST);

function randomSigns(seed: number): Float64Array {
  let state = seed;
  return Float64Array.from({ length: LONGEST }, () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state < 0 ? -1 : 1;
  });
}

/** An in-place Walsh-Hadamard transform, two levels to a pass. `size` is a power of four. */
function hadamard(values: Float64Array, size: number): void {
  for (let step = 1; step < size; step *= 4) {
    for (let block = 0; block < size; block += 4 * step) {
      for (let i = block; i < block + step; i++) {
        const sumLow = values[i]! + values[i + step]!;
        const gapLow = values[i]! - values[i + step]!;
        const sumHigh = values[i + 2 * step]! + values[i + 3 * step]!;
        const gapHigh = values[i + 2 * step]! - values[i + 3 * step]!;
        values[i] = sumLow + sumHigh;
        values[i + step] = gapLow + gapHigh;
        values[i + 2 * step] = sumLow - sumHigh;
        values[i + 3 * step] = gapLow - gapHigh;
      }
    }
  }
}

export function sketchOf(vector: Float32Array): Uint8Array {
  const size = vector.length <= SKETCH_BITS ? SKETCH_BITS : LONGEST;
  scratch.set(vector);
  scratch.fill(0, vector.length, size);
  for (const signs of SIGNS) {
    for (let i = 0; i < size; i++) scratch[i]! *= signs[i]!;
    hadamard(scratch, size);
  }

  const sketch = new Uint8Array(SKETCH_BITS / 8);
  for (let i = 0; i < SKETCH_BITS; i++) sketch[i >> 3]! |= Number(scratch[i]! > 0) << (7 - (i & 7));
  return sketch;
}

/** The same bytes, 32 bits to an element. They must be aligned, as slices of Node's buffer pool are. */
export function toWords({ buffer, byteOffset, length }: Uint8Array): Int32Array {
  return new Int32Array(buffer, byteOffset, length / 4);
}
