import { ForbiddenException, HttpException } from '@nestjs/common';
import { CONSOLE_ACTIONS } from './console.options.js';
import type { ConsoleAccessOptions, ConsoleAction } from './console.options.js';

export function checkAccessOptions(options: ConsoleAccessOptions<never>): void {
  if (typeof options?.authorize !== 'function') {
    throw new TypeError(
      'The Mnemosyne console needs an authorize(request, scope, action) function',
    );
  }
  const { authorize, scopes, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`Unknown Mnemosyne console option ${unknown}`);
  if (scopes !== undefined && typeof scopes !== 'function') {
    throw new TypeError('Mnemosyne console option scopes must be a function');
  }
}

/** Asks the host's `authorize` and `scopes` what a request may do. */
export class ConsoleAccess {
  constructor(private readonly options: ConsoleAccessOptions) {
    checkAccessOptions(options);
  }

  async allows(request: unknown, scope: string, action: ConsoleAction): Promise<boolean> {
    return (await this.options.authorize(request, scope, action)) === true;
  }

  async require(request: unknown, scope: string, action: ConsoleAction): Promise<void> {
    if (await this.allows(request, scope, action)) return;
    throw new ForbiddenException(`You do not have the "${action}" permission in this scope`);
  }

  /** As `allows`, but a refusal that the host throws is an answer too. */
  async offers(request: unknown, scope: string, action: ConsoleAction): Promise<boolean> {
    try {
      return await this.allows(request, scope, action);
    } catch (error) {
      if (error instanceof HttpException) return false;
      throw error;
    }
  }

  /** So that the page offers only what will be allowed. */
  async allowedActions(request: unknown, scope: string): Promise<ConsoleAction[]> {
    const allowed: ConsoleAction[] = [];
    for (const action of CONSOLE_ACTIONS) {
      if (await this.offers(request, scope, action)) allowed.push(action);
    }
    return allowed;
  }

  async suggestedScopes(request: unknown): Promise<string[]> {
    return (await this.options.scopes?.(request)) ?? [];
  }
}
