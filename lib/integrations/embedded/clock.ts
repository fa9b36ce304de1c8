import type { Extension } from '@electric-sql/pglite';

/** Further apart than this, the system's clock was set or the machine has slept. */
const TOLERANCE_MS = 10;

interface EmscriptenOptions {
  instantiateWasm(imports: { env: Record<string, unknown> }, done: unknown): unknown;
}

/** `Date.now()`, with the fractions of a millisecond. */
function preciseClock(): () => number {
  let origin = 0;
  return () => {
    const offset = Date.now() - performance.now();
    if (Math.abs(offset - origin) > TOLERANCE_MS) origin = offset;
    return origin + performance.now();
  };
}

/** PGlite's own clock counts whole milliseconds, so writes would tie and lose their order. */
export const clock: Extension = {
  name: 'clock',
  setup: (_postgres, options: EmscriptenOptions) => {
    const instantiateWasm: EmscriptenOptions['instantiateWasm'] = (imports, done) => {
      imports.env.emscripten_date_now = Object.assign(preciseClock(), { sig: 'd' });
      return options.instantiateWasm(imports, done);
    };
    return Promise.resolve({ emscriptenOpts: { ...options, instantiateWasm } });
  },
};
