import { ForbiddenException, Inject, Injectable } from '@nestjs/common';
import type { Playbook } from '../model/playbook.js';
import { unwrap } from '../model/result.js';
import { MnemosyneBinding } from '../module/mnemosyne.binding.js';
import { describeRule } from '../rules/describe.js';
import type { RuleDecisionInput } from '../store/rules.types.js';
import type { ReasonletRef } from '../store/store.types.js';
import type { Inherited } from './protocol.js';

const NOTHING: Playbook = { procedures: [], lessons: [], rules: [] };

/** What a scope gets from its parent. The store lets a host override that, but the console does not. */
@Injectable()
export class ConsoleInheritance {
  constructor(@Inject(MnemosyneBinding) private readonly mnemosyne: MnemosyneBinding) {}

  async parentOf(scope: string): Promise<string | undefined> {
    const parent = (await this.mnemosyne.settings.parentScope?.(scope)) ?? scope;
    return parent === scope ? undefined : parent;
  }

  async list(scope: string, withLessons: boolean): Promise<Inherited> {
    const { procedures, lessons, rules } = await this.read(scope);
    return {
      procedures: procedures.map(({ reasonletId, key, name }) => ({ id: reasonletId!, key, name })),
      lessons: withLessons ? lessons : [],
      rules: rules.map(({ ruleId, spec, status }) => {
        const rule = { id: ruleId!, approved: status === 'approved' };
        const description = describeRule({ ...spec, ...rule, origin: 'learned', status: 'active' });
        return { ...rule, description };
      }),
    };
  }

  async procedure(scope: string, key: string | undefined) {
    return (await this.read(scope)).procedures.find((procedure) => procedure.key === key);
  }

  async protectKey(scope: string, key: string | undefined): Promise<void> {
    if (await this.procedure(scope, key)) refuse();
  }

  async protectVersion({ scope, reasonletId }: ReasonletRef): Promise<void> {
    if ((await this.parentOf(scope)) === undefined) return;
    const { reasonlet } = unwrap(await this.mnemosyne.store.get({ scope, reasonletId }));
    if (reasonlet.inherited) refuse();
    await this.protectKey(scope, reasonlet.definitionKey);
  }

  async protectRule({ scope, ruleId }: RuleDecisionInput): Promise<void> {
    const id = String(ruleId).toLowerCase();
    if ((await this.read(scope)).rules.some((rule) => rule.ruleId === id)) refuse();
  }

  private async read(scope: string): Promise<Playbook> {
    if ((await this.parentOf(scope)) === undefined) return NOTHING;
    return unwrap(await this.mnemosyne.store.readPlaybook({ scope, inherited: true }));
  }
}

function refuse(): never {
  throw new ForbiddenException({ code: 'Inherited', message: 'This belongs to the parent scope' });
}
