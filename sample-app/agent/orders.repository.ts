import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';

export interface Customer {
  tenant: string;
  customerId: string;
}

export interface Order {
  id: string;
  item: string;
  status: 'shipped' | 'delivered' | 'refunded';
}

@Injectable()
export class OrdersRepository {
  constructor(private readonly dataSource: DataSource) {}

  /** Gives the tenant `acme` a few orders, and leaves any that it already has. */
  async seed(): Promise<void> {
    await this.dataSource.query(`
      CREATE TABLE IF NOT EXISTS sample_orders (
        tenant text, id text, customer_id text NOT NULL, item text NOT NULL, status text NOT NULL,
        PRIMARY KEY (tenant, id)
      );
      INSERT INTO sample_orders VALUES
        ('acme', '1001', 'customer-1', 'kettle', 'delivered'),
        ('acme', '1002', 'customer-1', 'lamp', 'shipped'),
        ('acme', '1003', 'customer-2', 'toaster', 'delivered'),
        ('acme', '1004', 'customer-2', 'rug', 'shipped')
      ON CONFLICT DO NOTHING`);
  }

  async get({ tenant, customerId }: Customer, id: string): Promise<Order> {
    const [order] = await this.dataSource.query<Order[]>(
      'SELECT id, item, status FROM sample_orders WHERE (tenant, customer_id, id) = ($1, $2, $3)',
      [tenant, customerId, id],
    );
    if (!order) throw new Error('This customer has no such order.');
    return order;
  }

  async refund({ tenant, customerId }: Customer, id: string): Promise<void> {
    const [, changed] = await this.dataSource.query<[unknown, number]>(
      `UPDATE sample_orders SET status = 'refunded'
       WHERE (tenant, customer_id, id, status) = ($1, $2, $3, 'delivered')`,
      [tenant, customerId, id],
    );
    if (changed === 0) throw new Error('Only a delivered order can be refunded.');
  }
}
