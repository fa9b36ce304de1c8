import * as z from 'zod';
import type { Recording } from '../support/recordings.js';

/** Sends the user's next message, and gives the agent's answer. */
export type Say = (message: string) => Promise<string>;

/** An agent in one framework, with or without memory. */
export interface BenchAgent {
  name: string;
  open(recording: Recording): Say;
  /** Text that is in a prompt only if memory found something. */
  recalled?: string;
  /** Waits for what is saved in the background, as the user reads the answer. */
  settled?(): Promise<void>;
}

export interface Memories {
  /** Each with the same framework's agent that has no memory. */
  agents: (BenchAgent & { bare: BenchAgent })[];
  close(): Promise<void>;
}

export const schemaOf = (names: string[]) =>
  z.object(Object.fromEntries(names.map((name) => [name, z.unknown().optional()])));
