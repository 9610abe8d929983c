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
import type { Access, Caller } from './caller';
import { ScanTurns } from './scan-turns';
import { unreadAnswers } from './unread-answers';

/** Together fewer than admin's pool has connections, so that a call that has its turn finds one free. */
const [CALLS_AT_ONCE, RESERVED_CALLS] = [8, 10];
const MAX_WAITING_CALLS = 1000;

type CallerOf = (context: ExecutionContext) => Caller;

export interface SharedCall {
  access: Access;
  scans?: boolean;
}

interface Share extends SharedCall {
  callerOf: CallerOf;
}

const SHARE = Symbol('tenant share');

/** Nest makes an interceptor for each module, and they all share these. */
const calls = new FairLimiter(CALLS_AT_ONCE, RESERVED_CALLS);
const scanTurns = new ScanTurns();

@Injectable()
class TenantShareInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const { callerOf, access, scans } = Reflect.getMetadata(SHARE, context.getHandler()) as Share;
    const { tenantId } = callerOf(context);
    if (calls.waitingOf(tenantId) + scanTurns.waitingOf(tenantId) >= MAX_WAITING_CALLS)
      throw new OverShare('1,000 calls');
    const handle = () => {
      // Changes pass, so that the tenant can revoke the key of a client that does not read.
      if (access === 'read') unreadAnswers.check(tenantId);
      return lastValueFrom(next.handle());
    };
    const call = () => calls.run(tenantId, handle);
    return from(scans ? scanTurns.run(tenantId, call) : call());
  }
}

/** Makes the call wait for its tenant's turn. Apply it before all other interceptors, since they query Postgres too. */
export function WithinTenantShare(callerOf: CallerOf, { access, scans }: SharedCall): MethodDecorator {
  return applyDecorators(SetMetadata(SHARE, { callerOf, access, scans }), UseInterceptors(TenantShareInterceptor));
}
