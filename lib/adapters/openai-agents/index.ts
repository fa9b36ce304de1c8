// Before the SDK loads, since its handler of unhandled rejections would hide the error's message.
import './check-peers.js';

export { withMemory } from './with-memory.js';
export type { WithMemory } from './with-memory.js';
