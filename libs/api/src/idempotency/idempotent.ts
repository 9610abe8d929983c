import {
  applyDecorators,
  type CallHandler,
  type ExecutionContext,
  Injectable,
  Module,
  type NestInterceptor,
  SetMetadata,
  UseInterceptors,
} from '@nestjs/common';
import { DatabaseModule } from '@postern/database';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { IdempotentCalls, type KeyedCall } from './idempotent-calls';
import { StoredCallLimit } from './stored-call-limit';

/** Gives nothing for a call with no Idempotency-Key. */
type Describe = (context: ExecutionContext) => KeyedCall | undefined;

const DESCRIBE = Symbol('idempotent');

@Injectable()
class IdempotencyInterceptor implements NestInterceptor {
  constructor(private readonly calls: IdempotentCalls) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const call = (Reflect.getMetadata(DESCRIBE, context.getHandler()) as Describe)(context);
    return call ? from(this.calls.run(call, () => lastValueFrom(next.handle()))) : next.handle();
  }
}

/** Apply it before `Audited`, so that a repeat leaves no entry. The handler takes its ids from `seedOf(caller)`. */
export function Idempotent(describe: Describe): MethodDecorator {
  return applyDecorators(SetMetadata(DESCRIBE, describe), UseInterceptors(IdempotencyInterceptor));
}

@Module({ imports: [DatabaseModule], providers: [IdempotentCalls, StoredCallLimit], exports: [IdempotentCalls] })
export class IdempotencyModule {}
