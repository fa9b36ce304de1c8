import type { Extension } from '@electric-sql/pglite';

/** A system clock that falls behind by more than this was set back, and is followed. */
const SET_BACK_MS = 1_000;

interface EmscriptenOptions {
  instantiateWasm(imports: { env: Record<string, unknown> }, done: unknown): unknown;
}

/** `Date.now()`, with the fractions of a millisecond. */
function preciseClock(): () => number {
  let origin = 0;
  return () => {
    const offset = Date.now() - performance.now();
    // Each offset lacks the fraction that `Date.now()` drops, so the greatest is the truest.
    if (offset > origin || offset < origin - SET_BACK_MS) origin = offset;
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
