import { tool } from 'ai';
import type { FinishedRun } from 'nestjs-mnemosyne/agent';
import * as z from 'zod';
import { isReturnable } from './orders.repository.js';
import type { Customer, Order, OrdersRepository } from './orders.repository.js';

const inputSchema = z.object({ orderId: z.string() });

export const TOOL_ARGUMENTS = {
  find_order: ['orderId'],
  check_policy: ['orderId'],
  refund: ['orderId', 'amount'],
};

/**
 * Bound to one customer, so neither the model nor a prefetch can reach anyone else's orders. No
 * description says that an amount is in cents, and nothing makes a refund wait for the policy.
 */
export function orderTools(orders: OrdersRepository, customer: Customer) {
  return {
    find_order: tool({
      description: 'Gives the item, price and status of an order.',
      inputSchema,
      execute: ({ orderId }) => orders.get(customer, orderId),
    }),
    check_policy: tool({
      description: 'Says whether an order may be refunded.',
      inputSchema,
      execute({ orderId }) {
        const order = orders.get(customer, orderId);
        return { refundable: order.status === 'delivered' && isReturnable(order) };
      },
    }),
    refund: tool({
      description: 'Refunds an order.',
      inputSchema: inputSchema.extend({ amount: z.number() }),
      execute({ orderId, amount }) {
        if (!Number.isInteger(amount))
          throw new Error(`The amount must be in cents, not ${amount}`);
        return orders.refund(customer, orderId);
      },
    }),
  };
}

/** A run succeeded if its last call worked, and it refunded nothing against the policy. */
export function servedTheCustomer({ calls }: FinishedRun): boolean {
  const last = calls.at(-1);
  if (!last || last.failed) return false;
  return last.tool !== 'refund' || isReturnable(last.output as Order);
}
