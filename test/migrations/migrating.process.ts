import { MnemosyneMigrator, unwrap } from 'nestjs-mnemosyne';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { bootStandalone } from '../support/standalone.js';

const [url, applicationName] = process.argv.slice(2);
const dataSource = await new DataSource({
  type: 'postgres',
  driver: pg,
  url,
  applicationName,
}).initialize();
const app = await bootStandalone(dataSource);
console.log(JSON.stringify(unwrap(await app.get(MnemosyneMigrator).migrate())));
await dataSource.destroy();
