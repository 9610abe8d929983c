import { type Allowances, type Caller, CurrentCaller, Endpoint, Id, Query } from '@postern/api';
import type { z } from 'zod';
import { pageOf, type PageQuery, pageQuery } from './paging';
import type { Resource } from './resource';

type Readable = Pick<Resource<never, unknown>, 'list' | 'get' | 'delete'>;

/** A base class with the list, read and delete calls that each kind of configuration has. */
export function ResourceController(noun: string, view: z.ZodType, allows: Allowances = {}) {
  abstract class Base {
    abstract readonly resource: Readable;

    @Endpoint('GET', '', { access: 'read', summary: `List ${noun}s`, answer: pageOf(view), ...allows })
    list(@CurrentCaller() caller: Caller, @Query(pageQuery) page: PageQuery) {
      return this.resource.list(caller, page);
    }

    @Endpoint('GET', ':id', { access: 'read', summary: `Read one ${noun}`, answer: view, etag: true, ...allows })
    get(@CurrentCaller() caller: Caller, @Id() id: string) {
      return this.resource.get(caller.tenantId, id, caller);
    }

    @Endpoint('DELETE', ':id', { access: 'manage', summary: `Delete one ${noun}`, ...allows })
    delete(@CurrentCaller() caller: Caller, @Id() id: string) {
      return this.resource.delete(caller, id);
    }
  }
  return Base;
}
