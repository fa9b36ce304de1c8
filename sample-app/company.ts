import { Logger } from '@nestjs/common';
import type { INestApplicationContext } from '@nestjs/common';
import { ReasonletMemory } from 'nestjs-mnemosyne';

export const COMPANY = 'company';
export const SHOPS = ['north-shop', 'south-shop'];

/** The shops inherit the company's playbook. Any other tenant starts with nothing. */
export const parentScope = (scope: string) => (SHOPS.includes(scope) ? COMPANY : undefined);

/** A deployed app would do this in its release step. It refuses to undo an edit in the console. */
export async function applyPlaybook(app: INestApplicationContext): Promise<void> {
  const input = { scope: COMPANY, folder: 'sample-app/playbook' };
  const applied = await app.get(ReasonletMemory).apply(input);
  if (!applied.ok)
    Logger.warn(`The playbook was not applied: ${applied.error.message}`, 'SampleApp');
}
