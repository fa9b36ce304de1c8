import { Logger } from '@nestjs/common';
import { seedExamples } from './console/seed-examples.js';
import { createApp } from './create-app.js';
import { applyPlaybook } from './company.js';

const app = await createApp({ url: process.env.DATABASE_URL, directory: '.data/sample-app' });
await applyPlaybook(app);
await seedExamples(app);
app.enableShutdownHooks();

// The sample has no sign-in, so it must not be reachable from other machines.
await app.listen(process.env.PORT || 3000, '127.0.0.1');
Logger.log(`Listening on ${await app.getUrl()}`, 'SampleApp');
Logger.log(`The console is at ${await app.getUrl()}/console`, 'SampleApp');
