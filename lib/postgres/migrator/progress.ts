import * as z from 'zod';

export function progressListener<Progress>() {
  return z
    .custom<(progress: Progress) => unknown>((f) => typeof f === 'function', 'must be a function')
    .optional();
}
