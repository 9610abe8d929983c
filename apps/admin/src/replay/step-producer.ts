import { Injectable } from '@nestjs/common';
import { DeadlineProducer } from '@postern/kafka';

/** Writes the steps of jobs on a connection of its own, so that no call, and no live event in `npm start`, waits behind one. */
@Injectable()
export class StepProducer extends DeadlineProducer {}
