import { InvalidArgumentError, Option } from 'commander';
import * as z from 'zod';
import { RANGES } from '../model/limits.js';
import type { Range } from '../model/limits.js';

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

/** No `m`, which some would read as months and others as minutes. */
const UNIT_HOURS: Record<string, number> = { h: 1, d: 24, w: 7 * 24 };
const isoTime = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

export const WHEN_HELP = `
<when> is an age (12h, 30d, 8w), a date in UTC (2026-03-01) or a time (2026-03-01T09:00:00Z).`;

export function pastTime(text: string): Date {
  const [, amount, unit] = /^(\d+)([hdw])$/.exec(text) ?? [];
  if (unit) return new Date(Date.now() - Number(amount) * UNIT_HOURS[unit]! * 3_600_000);
  if (isoTime.safeParse(text).success) return new Date(text);
  throw new InvalidArgumentError(
    'It must be an age such as 12h, 30d or 8w, a date such as 2026-03-01, ' +
      'or a time such as 2026-03-01T09:00:00Z.',
  );
}

export const numberOption = (flag: string, description: string) =>
  new Option(`${flag} <n>`, description).argParser(wholeNumber);

export const yesOption = () => new Option('-y, --yes', 'go ahead without asking');

const fromTo = ({ min, max }: Range) => `${min} to ${max}`;

export const hnswMOption = () =>
  numberOption('--hnsw-m', `links per HNSW entry, ${fromTo(RANGES.hnswM)}`);
export const hnswEfOption = () =>
  numberOption(
    '--hnsw-ef-construction',
    `candidates per HNSW insert, ${fromTo(RANGES.hnswEfConstruction)}`,
  );
