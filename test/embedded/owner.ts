// A process that opens the directory in its arguments, commits a row, leaves a second one
// uncommitted, and waits to be killed.
import { createEmbeddedDataSource } from 'nestjs-mnemosyne/embedded';

process.on('message', async () => {
  try {
    const dataSource = await createEmbeddedDataSource({ directory: process.argv[2] });
    await dataSource.query(`CREATE TABLE notes AS SELECT 'committed' AS note`);
    const runner = dataSource.createQueryRunner();
    await runner.startTransaction();
    await runner.query(`INSERT INTO notes VALUES ('uncommitted')`);
    process.send!('open');
  } catch (error) {
    process.send!((error as Error).message);
  }
});
process.send!('loaded');
