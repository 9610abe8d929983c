import { Controller, Get, type OnModuleInit } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { type LogRecord, Tally } from './tally';

const WINDOW_MS = 60 * 60 * 1000;

@Controller()
export class AnalyticsController implements OnModuleInit {
  private readonly tally = new Tally(WINDOW_MS);

  onModuleInit(): void {
    setInterval(() => this.tally.forgetOld(Date.now()), WINDOW_MS / 60).unref();
  }

  @EventPattern('postern.delivery-events')
  take(@Payload() record: LogRecord): void {
    this.tally.add(record, Date.now());
  }

  @Get()
  report() {
    return this.tally.report(Date.now());
  }
}
