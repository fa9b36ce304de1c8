import type { GraphNode } from '../../model/graph.js';

/** Never rounds up to 100%, which would hide a failure. */
export const percent = (share: number) =>
  `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;

/** What rounds to zero has no sign. */
export function signed(value: number, format: (size: number) => string = String): string {
  const size = format(Math.abs(value));
  return size === format(0) ? size : `${value < 0 ? '−' : '+'}${size}`;
}

export const count = (amount: number, noun: string) =>
  `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;

/** The lines that are not blank. */
export const linesIn = (text: string) => text.match(/\S(.*\S)?/g) ?? [];

export const duration = (ms: number) =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

/** A default name lists every step, and is set smaller. */
export const isLong = (name: string) => name.length > 60;

export const titleOf = (step: GraphNode) =>
  (step.name?.trim() || (step.tool ?? step.id)).replace(/^(.{80}).+/su, '$1…');

const SECONDS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat('en');

export function ago(time: string): string {
  const passed = (Date.now() - Date.parse(time)) / 1000;
  const [unit, length] = Object.entries(SECONDS).find(([, length]) => passed >= length) ?? [];
  if (!length) return 'just now';
  return relative.format(-Math.floor(passed / length), unit as keyof typeof SECONDS);
}

export const exactTime = (time: string) =>
  new Date(time).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'long' });
