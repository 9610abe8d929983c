import {
  applyDecorators,
  type CallHandler,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
  SetMetadata,
  UseInterceptors,
} from '@nestjs/common';
import { FairLimiter, OverShare } from '@postern/domain';
import { from, lastValueFrom, type Observable } from 'rxjs';
import type { Caller } from './caller';

/** Together fewer than admin's pool has connections, so that a call that has its turn finds one free. */
const [CALLS_AT_ONCE, RESERVED_CALLS] = [8, 10];
const MAX_WAITING_CALLS = 1000;

type CallerOf = (context: ExecutionContext) => Caller;

const CALLER_OF = Symbol('tenant share');

/** Nest makes an interceptor for each module, and they all share this. */
const calls = new FairLimiter(CALLS_AT_ONCE, RESERVED_CALLS);

@Injectable()
class TenantShareInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const { tenantId } = (Reflect.getMetadata(CALLER_OF, context.getHandler()) as CallerOf)(context);
    if (calls.waitingOf(tenantId) >= MAX_WAITING_CALLS) throw new OverShare('1,000 calls');
    return from(calls.run(tenantId, () => lastValueFrom(next.handle())));
  }
}

/** Makes the call wait for its tenant's turn. Apply it before all other interceptors, since they query Postgres too. */
export function WithinTenantShare(callerOf: CallerOf): MethodDecorator {
  return applyDecorators(SetMetadata(CALLER_OF, callerOf), UseInterceptors(TenantShareInterceptor));
}
