import type { Metadata } from '@grpc/grpc-js';
import { applyDecorators, UseFilters } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { type Allowances, Audited, type Caller, Idempotent, type SharedCall, WithinTenantShare } from '@postern/api';
import type { Scope } from '@postern/database';
import { StatusFilter } from './status';

export const PACKAGE = 'postern.v1';

/** A request's fields, as decoded. */
export type Fields = Record<string, unknown>;

/** A call that changes something must name the action that the audit trail records for the same call over HTTP. */
type RpcOptions = Allowances & { maxBytes?: number; streams?: boolean; scans?: boolean } & (
    { access: Exclude<Scope, 'manage'> } | { access: 'manage'; action: string }
  );

/** By path, such as /postern.v1.IngestService/Publish. */
export const declaredRpcs = new Map<string, RpcOptions>();
export const callers = new WeakMap<Metadata, Caller>();

const withinShare = (call: SharedCall) => WithinTenantShare((context) => callerOf(context.getArgByIndex(1)), call);

/** Declares an RPC for the server, the key check, idempotency and the audit trail. */
export function Rpc(service: string, method: string, options: RpcOptions): MethodDecorator {
  const path = `/${PACKAGE}.${service}/${method}`;
  declaredRpcs.set(path, options);
  return applyDecorators(
    GrpcMethod(service, method),
    UseFilters(new StatusFilter(path)),
    ...(options.access === 'publish' || options.streams ? [] : [withinShare(options)]),
    ...(options.access === 'manage' ? [idempotentAt(path), auditedAs(options.action)] : []),
  );
}

function idempotentAt(path: string): MethodDecorator {
  return Idempotent((context) => {
    const [request, metadata] = context.getArgs<[Fields, Metadata]>();
    const key = entryOf(metadata, 'idempotency-key');
    if (!key) return undefined;
    const { id = '', ...input } = given(request) as Fields & { id?: string };
    const authorization = entryOf(metadata, 'authorization');
    return { key, caller: callerOf(metadata), authorization, path: [path, id.trim()], input };
  });
}

function auditedAs(action: string): MethodDecorator {
  return Audited((context) => {
    const [request, metadata] = context.getArgs<[Fields, Metadata]>();
    const { id, ...rest } = given(request);
    return { caller: callerOf(metadata), via: 'grpc', action, id, fields: () => Object.keys(rest) };
  });
}

export function callerOf(metadata: Metadata): Caller {
  const caller = callers.get(metadata);
  if (!caller) throw new Error('The key of this call was not checked');
  return caller;
}

export const entryOf = (metadata: Metadata, name: string): string | undefined => metadata.get(name)[0]?.toString();

/** In proto3 an empty text or a zero is no value, though some clients send it all the same. */
export function given(request: Fields): Fields {
  const fields: Fields = {};
  for (const name in request) if (request[name]) fields[name] = request[name];
  return fields;
}
