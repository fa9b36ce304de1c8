import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { EntitySchema } from 'typeorm';
import { useUnmigratedApp } from '../support/app.js';
import { connect, describeOnServer, onCitus } from '../support/database.js';
import { expectEverythingToWork } from '../support/every-call.js';

const entities = ['settings', 'executions'].map(
  (name) => new EntitySchema({ name, columns: { id: { type: Number, primary: true } } }),
);

class AddOrders1700000000000 {
  up = (runner) => runner.query('CREATE TABLE orders (id integer)');
  down = (runner) => runner.query('DROP TABLE orders');
}

describeOnServer('a host with migrations and tables of the same names', () => {
  const app = useUnmigratedApp();

  it.each(['before', 'after'])('is unaware of a migration %s its own', async (order) => {
    const host = await connect(app.url, { entities, migrations: [AddOrders1700000000000] });
    if (order === 'before') unwrap(await app.migrator.migrate());
    await host.runMigrations();
    await host.synchronize();
    unwrap(await app.migrator.migrate());

    // This is what migration:generate writes.
    expect((await host.driver.createSchemaBuilder().log()).upQueries).toEqual([]);
    expect(await host.query('SELECT name FROM migrations')).toEqual([
      { name: AddOrders1700000000000.name },
    ]);

    await host.undoLastMigration();
    // TypeORM would drop the views of Citus too.
    await host.synchronize(!onCitus);
    await host.destroy();
    await expectEverythingToWork(app);
  });
});
