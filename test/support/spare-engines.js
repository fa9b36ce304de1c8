// Runs outside jest's sandbox, so what it holds outlives a test file. Starting an embedded database
// and compiling its WebAssembly take longer than most files' tests.
const spares = [];
let library;

async function loadLibrary() {
  // An idle PostgreSQL has an alarm pending, which would keep the worker from ending.
  globalThis.setTimeout = new Proxy(setTimeout, {
    apply(original, _, [callback, ...rest]) {
      const timer = original(callback, ...rest);
      return String(callback).includes('emscripten_timeout') ? timer.unref() : timer;
    },
  });
  const { tsImport } = await import('tsx/esm/api');
  return tsImport('../../lib/embedded/engine.ts', import.meta.url);
}

export const spareEngines = {
  /** An engine with an empty database. `newDirectory` is called only if one must be started. */
  async take(newDirectory) {
    if (spares.length > 0) return spares.pop();
    const { Engine } = await (library ??= loadLibrary());
    return Engine.start(await newDirectory());
  },

  /** Each holds hundreds of megabytes, so few are kept. */
  async giveBack(engine) {
    if (spares.length < 2) spares.push(engine);
    else await engine.stop();
  },
};
