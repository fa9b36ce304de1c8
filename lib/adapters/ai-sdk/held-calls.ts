import type { Tool, ToolSet, TypedToolCall } from 'ai';
import { METADATA_KEY } from '../../agent/index.js';
import type { ToolCall } from '../../agent/index.js';
import type { ToolApproval } from './settings.js';

/** The SDK gives its message to the model, as the call's result. */
export class HeldCallError extends Error {
  override readonly name = 'HeldCallError';
}

type Check = (call: ToolCall) => Promise<string | undefined>;
type Approver = (input: unknown, options: { toolCallId: string }) => unknown;

/** Turns a call that a check holds into an error, before anyone is asked to approve it. */
export class HeldCalls {
  /** There is none for the calls that run before the first step, which a person has approved. */
  private check: Check | undefined;
  private readonly reasons = new Map<string, string>();

  nextStep(check: Check): void {
    this.check = check;
    this.reasons.clear();
  }

  /**
   * `execute` cannot wait for the check, since a tool that streams must return its iterator at once.
   * The SDK waits for `onInputAvailable` before it runs a call.
   */
  hooksFor(name: string, tool: Tool): Partial<Tool> {
    const { needsApproval } = tool;
    return {
      onInputAvailable: async (options) => {
        await this.isHeld(name, options.input, options);
        await tool.onInputAvailable?.(options);
      },
      ...(needsApproval && {
        needsApproval: async (input, options) =>
          !(await this.isHeld(name, input, options)) &&
          (needsApproval === true || needsApproval.call(tool, input, options)),
      }),
      execute: (input, options): unknown => {
        const reason = this.reasons.get(`${name} ${options.toolCallId}`);
        if (reason) throw new HeldCallError(reason);
        return tool.execute!(input, options);
      },
    };
  }

  /** For the setting of `ai` 7, which overrides a tool's `needsApproval`. */
  beforeApproval(approval: ToolApproval): ToolApproval {
    if (typeof approval === 'function') {
      return async (options) => {
        const { toolCall } = options;
        if (await this.isHeld(toolCall.toolName, toolCall.input, toolCall)) return undefined;
        return approval(options);
      };
    }
    const unlessHeld =
      (name: string, status: unknown): Approver =>
      async (input, options) => {
        if (await this.isHeld(name, input, options)) return undefined;
        return typeof status === 'function' ? (status as Approver)(input, options) : status;
      };
    return Object.fromEntries(
      Object.entries(approval).map(([name, status]) => [name, status && unlessHeld(name, status)]),
    );
  }

  /** A host may hide errors from its chat UI. The SDK later copies this mark to the call's result. */
  async marked<Call extends TypedToolCall<ToolSet>>(call: Call): Promise<Call> {
    const { invalid, providerExecuted, providerMetadata } = call;
    if (invalid || providerExecuted || !(await this.isHeld(call.toolName, call.input, call)))
      return call;
    const own = { ...providerMetadata?.[METADATA_KEY], held: true };
    return { ...call, providerMetadata: { ...providerMetadata, [METADATA_KEY]: own } };
  }

  private async isHeld(tool: string, input: unknown, { toolCallId }: { toolCallId: string }) {
    const reason = await this.check?.({ tool, input });
    if (reason) this.reasons.set(`${tool} ${toolCallId}`, reason);
    return reason !== undefined;
  }
}
