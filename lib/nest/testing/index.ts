export { MnemosyneTestingModule } from './mnemosyne-testing.module.js';
export { MnemosyneTesting } from './mnemosyne.testing.js';
export { testEmbedder } from './test.embedder.js';
export type { MnemosyneTestingOptions } from './mnemosyne-testing.module.js';
