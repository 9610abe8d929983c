import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller, Endpoint, Query } from '@postern/api';
import { Stats, type StatsQuery, statsQuery, statsView } from './stats';

@ApiTags('Deliveries')
@Controller('v1/stats')
export class StatsController {
  constructor(private readonly stats: Stats) {}

  @Endpoint('GET', '', {
    access: 'read',
    scans: true,
    summary: 'Counts, failure rate and latency over time',
    answer: statsView,
  })
  get(@CurrentCaller() { tenantId }: Caller, @Query(statsQuery) query: StatsQuery) {
    return this.stats.get(tenantId, query);
  }
}
