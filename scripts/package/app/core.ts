import { TypeOrmModule } from '@nestjs/typeorm';
import { roundTrip } from './round-trip.js';

void roundTrip([TypeOrmModule.forRoot({ type: 'postgres', url: process.env.DATABASE_URL })]).then(
  () => console.log('remembered and recalled'),
);
