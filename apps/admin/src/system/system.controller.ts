import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, Endpoint, Id, Query } from '@postern/api';
import { withTimeout } from '@postern/runtime';
import { z } from 'zod';
import { pageOf } from '../resources/paging';
import {
  type DeadLetterChoice,
  deadLetterChoice,
  type DeadLetterQuery,
  deadLetterQuery,
  deadLetterView,
  wholeDeadLetter,
} from './dead-letter-schemas';
import { DeadLetters } from './dead-letters';
import { Rebuilds, rebuildView } from './rebuilds';
import { READ_MS, System, systemView } from './system';

const access = 'operator';
const counted = { access, answer: z.object({ count: z.int() }).meta({ title: 'Count' }) } as const;

const promptly = <T>(reading: Promise<T>) => withTimeout(READ_MS, 'Kafka or Postgres', reading);

@ApiTags('Operations')
@Controller('v1')
export class SystemController {
  constructor(
    private readonly system: System,
    private readonly deadLetters: DeadLetters,
    private readonly rebuilds: Rebuilds,
  ) {}

  @Endpoint('GET', 'system', { access, summary: 'Lag, retry tiers, backlog and dead letters', answer: systemView })
  get() {
    return this.system.get();
  }

  @Endpoint('GET', 'dead-letters', { access, summary: 'List dead letters', answer: pageOf(deadLetterView) })
  listDeadLetters(@Query(deadLetterQuery) query: DeadLetterQuery) {
    return promptly(this.deadLetters.list(query));
  }

  @Endpoint('GET', 'dead-letters/:id', { access, summary: 'Read all of one dead letter', answer: wholeDeadLetter })
  getDeadLetter(@Id() id: string) {
    return promptly(this.deadLetters.get(id));
  }

  @Endpoint('POST', 'dead-letters/redrive', { ...counted, summary: 'Send dead letters back to be handled again' })
  redrive(@Body(deadLetterChoice) choice: DeadLetterChoice) {
    return this.deadLetters.redrive(choice);
  }

  @Endpoint('POST', 'dead-letters/discard', { ...counted, summary: 'Give dead letters up for good' })
  discard(@Body(deadLetterChoice) choice: DeadLetterChoice) {
    return this.deadLetters.discard(choice);
  }

  @Endpoint('POST', 'projection/rebuild', {
    access,
    summary: 'Rebuild the delivery history from Kafka',
    status: 202,
    answer: rebuildView,
  })
  rebuild() {
    return this.rebuilds.start();
  }

  @Endpoint('GET', 'projection/rebuild', { access, summary: 'Read how far the rebuild has come', answer: rebuildView })
  getRebuild() {
    return this.rebuilds.get();
  }
}
