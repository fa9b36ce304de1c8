import { rm } from 'node:fs/promises';

export default async function globalTeardown() {
  await rm(process.env.MNEMOSYNE_TEST_SCRATCH, { recursive: true });
  await globalThis.postgresContainer?.stop();
}
