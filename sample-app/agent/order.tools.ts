import { tool } from 'ai';
import type { FinishedRun } from 'nestjs-mnemosyne/agent';
import * as z from 'zod';
import type { Customer, OrdersRepository } from './orders.repository.js';

const inputSchema = z.object({ orderId: z.string() });

/** Bound to one customer, so the model cannot reach anyone else's orders. */
export function orderTools(orders: OrdersRepository, customer: Customer) {
  // The house rule that an agent has to find out, or recall.
  const checked = new Set<string>();
  return {
    check_refund_policy: tool({
      description: 'Says whether an order may be refunded.',
      inputSchema,
      async execute({ orderId }) {
        const { status } = await orders.get(customer, orderId);
        checked.add(orderId);
        return { refundable: status === 'delivered' };
      },
    }),
    refund_order: tool({
      description: 'Refunds an order.',
      inputSchema,
      async execute({ orderId }) {
        if (!checked.has(orderId)) throw new Error('Call check_refund_policy first.');
        await orders.refund(customer, orderId);
        return orders.get(customer, orderId);
      },
    }),
    track_order: tool({
      description: 'Gives the item and the status of an order.',
      inputSchema,
      execute: ({ orderId }) => orders.get(customer, orderId),
    }),
  };
}

/** A run succeeded if it ended on a tool that serves the customer, and that tool worked. */
export function servedTheCustomer({ calls }: FinishedRun): boolean {
  const last = calls.at(-1);
  return last !== undefined && !last.failed && last.tool !== 'check_refund_policy';
}
