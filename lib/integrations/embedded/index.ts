export { createEmbeddedDataSource } from './embedded.data-source.js';
export type { EmbeddedOptions } from './embedded.data-source.js';
