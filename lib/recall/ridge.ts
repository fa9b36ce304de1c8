/** A symmetric matrix. Only the entries with `column <= row` are read. */
export type Gram = (row: number, column: number) => number;

/**
 * Kernel ridge regression: how much each example counts towards a target, given the kernel between
 * the examples and from each to the target. Examples that repeat each other share one weight, so
 * what near examples have in common counts little and what tells them apart counts much.
 *
 * Solves `(gram + ridge × I) weights = toTarget` by Cholesky decomposition.
 */
export function ridgeWeights(gram: Gram, toTarget: number[], ridge: number): number[] {
  const size = toTarget.length;
  const lower = new Float64Array(size * size);
  const weights = [...toTarget];

  for (let row = 0; row < size; row++) {
    const start = row * size;
    let diagonal = gram(row, row) + ridge;
    let remainder = weights[row]!;
    for (let column = 0; column < row; column++) {
      const other = column * size;
      let value = gram(row, column);
      for (let k = 0; k < column; k++) value -= lower[start + k]! * lower[other + k]!;
      value /= lower[other + column]!;
      lower[start + column] = value;
      diagonal -= value * value;
      remainder -= value * weights[column]!;
    }
    // An exact kernel never goes below the ridge here, but an estimated one can.
    lower[start + row] = Math.sqrt(Math.max(diagonal, ridge));
    weights[row] = remainder / lower[start + row]!;
  }

  for (let row = size - 1; row >= 0; row--) {
    const weight = (weights[row]! /= lower[row * size + row]!);
    for (let k = 0; k < row; k++) weights[k]! -= lower[row * size + k]! * weight;
  }
  return weights;
}
