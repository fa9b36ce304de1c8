import { canonicalJson, isJsonObject } from '../../model/json.js';
import type { CheckSpec } from '../../model/rule.js';
import { hasSucceeded } from '../../transcript/transcript.js';
import type { ToolCall } from '../../transcript/transcript.js';

/** A longer value is a text, such as a message, and no id. */
const LONGEST_VALUE = 256;

/** An argument's value in a form that can be compared, so that `7` is `"7"`. */
export function valueOf({ input }: ToolCall, argument: string): string | undefined {
  const value = isJsonObject(input) && Object.hasOwn(input, argument) ? input[argument] : null;
  if (value == null || value === '' || typeof value === 'boolean') return undefined;
  const text = typeof value === 'object' ? canonicalJson(value) : String(value);
  return text.length <= LONGEST_VALUE ? text : undefined;
}

/** The calls that have succeeded in a conversation so far, with the values that they were given. */
export class Prerequisites {
  private readonly byTool = new Map<string, { values: Set<string>; hasUnknown: boolean }>();

  get tools(): string[] {
    return [...this.byTool.keys()];
  }

  /** Takes a call that has `failed` and `negative` set. One with no `input` stands for any values. */
  add(call: ToolCall): void {
    if (!hasSucceeded(call)) return;
    const known = this.byTool.get(call.tool) ?? { values: new Set(), hasUnknown: false };
    this.byTool.set(call.tool, known);
    known.hasUnknown ||= call.input === undefined;
    for (const name of isJsonObject(call.input) ? Object.keys(call.input) : []) {
      const value = valueOf(call, name);
      if (value !== undefined) known.values.add(value);
      // One call may check a whole list, of which later calls each take an element.
      const list = (call.input as Record<string, unknown>)[name];
      if (Array.isArray(list)) for (const item of list) known.values.add(String(item));
    }
  }

  /** Where either call's values are unknown, it goes by the tools' names. */
  areMet(call: ToolCall, { needs, argument }: Pick<CheckSpec, 'needs' | 'argument'>): boolean {
    const known = this.byTool.get(needs);
    if (!known) return false;
    const value = argument === undefined ? undefined : valueOf(call, argument);
    return value === undefined || known.hasUnknown || known.values.has(value);
  }
}
