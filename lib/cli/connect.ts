import { DataSource } from 'typeorm';
import { MnemosyneException } from '../model/result.js';
import { PLAIN_PG } from '../postgres/connection/borrow.js';
import { invalid } from './failure.js';

/** With an `@` past the host, a part of the password would be taken for a name, and be printed. */
const WELL_FORMED = /^postgres(ql)?:\/\/[^/?#]*([/?][^@#]*)?$/;

export async function connect(url: string | undefined): Promise<DataSource> {
  if (!url) throw invalid('set DATABASE_URL, as in postgres://user@host:5432/database');
  if (!WELL_FORMED.test(url)) {
    throw invalid(
      'DATABASE_URL must be a postgres:// URL, with any @, /, ? or # in a value percent-encoded',
    );
  }
  try {
    return await new DataSource({
      type: 'postgres',
      driver: PLAIN_PG,
      url,
      applicationName: 'mnemosyne-cli',
      connectTimeoutMS: 10_000,
      installExtensions: false,
    }).initialize();
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new MnemosyneException('Unavailable', `cannot use DATABASE_URL: ${message || code}`);
  }
}
