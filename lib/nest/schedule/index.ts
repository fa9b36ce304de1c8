import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('schedule');

export { MnemosyneScheduleModule } from './mnemosyne-schedule.module.js';
export type { PruneSchedule, PruneScheduleAsyncOptions } from './prune-schedule.js';
