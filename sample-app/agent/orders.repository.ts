import { Injectable } from '@nestjs/common';

export interface Customer {
  tenant: string;
  customerId: string;
}

export interface Order {
  id: string;
  item: string;
  price: number;
  status: 'delivered' | 'refunded';
}

const ITEMS = ['rug', 'kettle', 'lamp', 'toaster', 'mirror'];

/** The shop's policy: a rug is cut to size, and cannot be returned. */
export const isReturnable = ({ item }: Order) => item !== 'rug';

/** Stands in for a shop's database: `customer-1` has the order 1001, `customer-2` 1002, and so on. */
@Injectable()
export class OrdersRepository {
  private readonly refunded = new Set<string>();

  get({ tenant, customerId }: Customer, id: string): Order {
    const number = Number(id) - 1000;
    if (!/^1\d{3}$/.test(id) || customerId !== `customer-${number}`) {
      throw new Error('This customer has no such order.');
    }
    const status = this.refunded.has(`${tenant}/${id}`) ? 'refunded' : 'delivered';
    return { id, item: ITEMS[number % ITEMS.length]!, price: 24.5, status };
  }

  refund(customer: Customer, id: string): Order {
    if (this.get(customer, id).status === 'refunded') throw new Error('It was refunded already.');
    this.refunded.add(`${customer.tenant}/${id}`);
    return this.get(customer, id);
  }
}
