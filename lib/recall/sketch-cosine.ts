/** The number of set bits in each four bits. */
function countByNibble(bits: number): number {
  const pairs = (bits - ((bits >>> 1) & 0x55555555)) | 0;
  return (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
}

/** Takes two elements at a time, since this is the hottest loop of a recall. */
function differingBits(a: Int32Array, b: Int32Array): number {
  let count = 0;
  for (let i = 0; i < a.length; i += 2) {
    const nibbles = (countByNibble(a[i]! ^ b[i]!) + countByNibble(a[i + 1]! ^ b[i + 1]!)) | 0;
    const bytes = (nibbles & 0x0f0f0f0f) + ((nibbles >>> 4) & 0x0f0f0f0f);
    count += Math.imul(bytes, 0x01010101) >>> 24;
  }
  return count;
}

/** The share of bits in which two sketches differ estimates the angle between their vectors. */
export function estimateCosine(a: Int32Array, b: Int32Array): number {
  return Math.cos((Math.PI * differingBits(a, b)) / (32 * a.length));
}
