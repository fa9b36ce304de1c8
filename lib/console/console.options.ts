import type { ConfigurableModuleAsyncOptions } from '@nestjs/common';

export const CONSOLE_ACTIONS = [
  'read',
  'readRuns',
  'readQuestions',
  'recall',
  'review',
  'feedback',
  'retire',
  'rename',
  'define',
  'edit',
  'readLessons',
  'writeLessons',
  'reviewLessons',
  'writeChecks',
  'reviewRules',
] as const;

/**
 * `read` covers the page, the procedures and the rules. `readRuns` also reveals whom each run was
 * about, and `readQuestions` what people asked, in their own words. `feedback` needs `readRuns`
 * too, and rewriting a lesson takes both `writeLessons` and `reviewLessons`.
 */
export type ConsoleAction = (typeof CONSOLE_ACTIONS)[number];

/** `Request` is the platform's request, after the app's middleware and global guards have run. */
export interface ConsoleAccessOptions<Request = unknown> {
  /** Asked on every request. Only `true` allows it. */
  authorize: (request: Request, scope: string, action: ConsoleAction) => boolean | Promise<boolean>;
  /** The scopes to suggest, which grants nothing. The first opens when the address names none. */
  scopes?: (request: Request) => string[] | Promise<string[]>;
}

export interface Mount {
  /** Where the page is served, below the global prefix and outside API versioning. Default `mnemosyne`. */
  path?: string;
}

export interface ConsoleOptions<Request = unknown> extends Mount, ConsoleAccessOptions<Request> {}

export interface ConsoleAsyncOptions<Request = unknown>
  extends Mount, ConfigurableModuleAsyncOptions<ConsoleAccessOptions<Request>> {}
