import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, Id } from '@postern/api';
import { z } from 'zod';
import { Approvals, heldCounts, type Selection, selection } from './approvals';

const decided = {
  access: 'manage',
  portal: true,
  status: 202,
  answer: z.object({ count: z.int() }).meta({ title: 'Count' }),
} as const;

@ApiTags('Loop guard')
@Controller('v1')
export class ApprovalsController {
  constructor(private readonly approvals: Approvals) {}

  @Endpoint('GET', 'held', {
    access: 'read',
    scans: true,
    portal: true,
    summary: 'Count what the loop guard holds',
    answer: heldCounts,
  })
  count(@CurrentCaller() caller: Caller) {
    return this.approvals.count(caller);
  }

  @Endpoint('POST', 'deliveries/:id/release', { ...decided, summary: 'Send a delivery that the loop guard holds' })
  release(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.approvals.decideOne(caller, id, 'released');
  }

  @Endpoint('POST', 'deliveries/:id/cancel', { ...decided, summary: 'Cancel a delivery that the loop guard holds' })
  cancel(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.approvals.decideOne(caller, id, 'cancelled');
  }

  @Endpoint('POST', 'webhooks/:id/held/release', { ...decided, summary: 'Send all that the loop guard holds' })
  releaseAll(@CurrentCaller() caller: Caller, @Id() id: string, @Body(selection) which: Selection) {
    return this.approvals.decideAll(caller, id, 'released', which);
  }

  @Endpoint('POST', 'webhooks/:id/held/cancel', { ...decided, summary: 'Cancel all that the loop guard holds' })
  cancelAll(@CurrentCaller() caller: Caller, @Id() id: string, @Body(selection) which: Selection) {
    return this.approvals.decideAll(caller, id, 'cancelled', which);
  }
}
