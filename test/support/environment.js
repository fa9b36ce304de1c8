import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';
import { spareEngines } from './spare-engines.js';

/** Built-ins that hot loops read, and that no test replaces. */
const BUILT_INS = `
  Array, ArrayBuffer, BigInt, Boolean, Buffer, DataView, Error, Float32Array, Float64Array,
  Int32Array, JSON, Map, Math, Number, Object, Promise, Reflect, RegExp, Set, String, Symbol,
  Uint8Array, Uint32Array, WeakMap`;

export default class Environment extends TestEnvironment {
  async setup() {
    await super.setup();
    // In jest's sandbox, each read of a global such as `Math` goes through a proxy, which makes
    // numeric code many times slower. A top-level constant of the same name is found first.
    runInContext(`const { ${BUILT_INS} } = globalThis`, this.getVmContext());
    this.global.spareEngines = spareEngines;
  }
}
