export { MnemosyneHealthIndicator } from './mnemosyne.health.js';
