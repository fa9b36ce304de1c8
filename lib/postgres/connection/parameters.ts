/** The SQL type of a routine's parameter, and the value that a caller gives for it. */
export interface ParameterValues {
  text: string;
  uuid: string;
  boolean: boolean;
  integer: number;
  float8: number;
  timestamptz: Date;
  jsonb: object;
  'text[]': string[];
  vector: Float32Array;
  'vector[]': Float32Array[];
  bit: Uint8Array;
  'bit[]': Uint8Array[];
}

export type ParameterType = keyof ParameterValues;

const BIT_OID = 1560;
/** The server compares an array's element type only when it is a built-in one. */
const EXTENSION_OID = 0;

// pg sends a Buffer in PostgreSQL's binary format.

function encodeVector(vector: Float32Array): Buffer {
  const buffer = Buffer.allocUnsafe(4 + vector.byteLength);
  buffer.writeUInt32BE(vector.length * 0x10000, 0);
  buffer.set(new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength), 4);
  buffer.subarray(4).swap32();
  return buffer;
}

function encodeBits(bits: Uint8Array): Buffer {
  return Buffer.concat([int32s(8 * bits.length), bits]);
}

function encodeArray(elementOid: number, elements: Buffer[]): Buffer {
  const header = int32s(1, 0, elementOid, elements.length, 1);
  return Buffer.concat([header, ...elements.flatMap((item) => [int32s(item.length), item])]);
}

function int32s(...values: number[]): Buffer {
  const buffer = Buffer.allocUnsafe(4 * values.length);
  values.forEach((value, index) => buffer.writeInt32BE(value, 4 * index));
  return buffer;
}

const ENCODERS: { [Type in ParameterType]?: (value: ParameterValues[Type]) => unknown } = {
  timestamptz: (date) => date.toISOString(),
  jsonb: (value) => JSON.stringify(value),
  vector: encodeVector,
  'vector[]': (vectors) => encodeArray(EXTENSION_OID, vectors.map(encodeVector)),
  bit: encodeBits,
  'bit[]': (bitStrings) => encodeArray(BIT_OID, bitStrings.map(encodeBits)),
};

export function encodeParameter<Type extends ParameterType>(
  type: Type,
  value: ParameterValues[Type] | null | undefined,
): unknown {
  if (value === null || value === undefined) return null;
  return ENCODERS[type]?.(value) ?? value;
}
