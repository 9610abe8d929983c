import {
  applyDecorators,
  createParamDecorator,
  HttpCode,
  RequestMapping,
  RequestMethod,
  UseInterceptors,
} from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiBody, ApiHeader, ApiOperation, ApiParam, ApiQuery, ApiResponse } from '@nestjs/swagger';
import { ALL_TENANTS, parseJson, Refusal, validate } from '@postern/domain';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { actionOf, Audited } from './audited';
import type { Access, Allowances, Caller } from './caller';
import type { DirectHandler } from './direct-routes';
import { sendsETag, withoutEchoed } from './expectations';
import { Idempotent } from './idempotency/idempotent';
import { problemSchema } from './problem';
import { type SharedCall, WithinTenantShare } from './tenant-share';

declare module 'fastify' {
  interface FastifyContextConfig extends Allowances {
    access?: Access;
    bodyLimit?: number;
    /** The handler reads the body itself, as a stream: a raw message, or whatever its sender chooses. */
    streams?: boolean | 'any type';
    takesJson?: boolean;
    direct?: DirectHandler;
    /** For a PATCH or a PUT: the fields of its answer that its body cannot set. */
    readOnly?: string[];
  }
  interface FastifyRequest {
    caller: Caller;
  }
}

interface EndpointOptions extends Allowances {
  access: Access;
  summary: string;
  /** Its name in OpenAPI, which is `Controller_method` by default. */
  operationId?: string;
  status?: number;
  answer?: z.ZodType;
  bodyLimit?: number;
  streams?: boolean | 'any type';
  /** Whether it honours Idempotency-Key. Every POST that needs `manage` or the operator's key does by default. */
  idempotent?: boolean;
  /** Whether its answer has an ETag. That of every PATCH and PUT has, and their handlers call `checkExpected`. */
  etag?: boolean;
  /** It may keep Postgres busy reading many rows, so busy tenants take turns at it. */
  scans?: boolean;
  /** For the busiest routes. The handler gets the request alone, and no guard, pipe or interceptor runs. */
  direct?: boolean;
}

export function openApiSchema(schema: z.ZodType, io: 'input' | 'output'): object {
  return z.toJSONSchema(schema, { io, target: 'openapi-3.0', unrepresentable: 'any' });
}

const fieldsOf = (schema: z.ZodType, io: 'input' | 'output'): string[] =>
  Object.keys((openApiSchema(schema, io) as { properties?: object }).properties ?? {});

/** The schema of each handler's body. */
const describedBodies = new WeakMap<object, z.ZodType>();

const NEEDS: Partial<Record<Access, string>> = {
  public: 'Needs no key.',
  'any key': 'Any valid key may call it.',
  poll: "Needs the `manage` and `read` scopes, or the webhook's `poll_token`.",
  operator: "Needs the operator's key.",
};

function isForAllTenants(request: FastifyRequest): boolean {
  const { tenantId, isOperator } = request.caller;
  if (!isOperator) return false;
  return tenantId === ALL_TENANTS || (jsonOf(request).value as { all_tenants?: unknown } | null)?.all_tenants === true;
}

const withinShare = (call: SharedCall) =>
  WithinTenantShare((context) => context.switchToHttp().getRequest<FastifyRequest>().caller, call);

const audited = Audited((context) => {
  const request = context.switchToHttp().getRequest<FastifyRequest<{ Params: { id?: string; name?: string } }>>();
  const { url = '', config } = request.routeOptions;
  return {
    caller: request.caller,
    via: 'http',
    action: actionOf(request.method, url),
    isGlobal: config.access === 'operator' || isForAllTenants(request),
    id: request.params.id ?? request.params.name,
    fields: () => Object.keys(jsonOf(request).value ?? {}),
  };
});

const honoursIdempotencyKey = applyDecorators(
  Idempotent((context) => {
    const request = context.switchToHttp().getRequest<FastifyRequest<{ Params: Record<string, string> }>>();
    const key = request.headers['idempotency-key']?.toString();
    if (!key) return undefined;
    const { url = '', config } = request.routeOptions;
    return {
      key,
      caller: request.caller,
      authorization: request.headers.authorization,
      path: [url, ...Object.values(request.params).map((id) => id.trim())],
      input: config.streams ? request.query : jsonOf(request).value,
      stream: config.streams ? request.raw : undefined,
    };
  }),
  ApiHeader({ name: 'Idempotency-Key', required: false, description: 'A repeat within a day gets the first answer.' }),
);

/**
 * Declares a route once, for the router, the key check, idempotency, the audit trail and OpenAPI. It goes above the handler's
 * other decorators.
 */
export function Endpoint(
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE',
  path: string,
  options: EndpointOptions,
): MethodDecorator {
  const {
    access,
    summary,
    operationId,
    answer,
    bodyLimit,
    streams,
    status = method === 'DELETE' ? 204 : 200,
  } = options;
  const names = [...path.matchAll(/:(\w+)/g)].map(([, name = '']) => name);
  const forTenant = access !== 'public' && access !== 'operator';
  const isChange = method !== 'GET' && (access === 'manage' || access === 'operator');
  const { idempotent = isChange && method === 'POST' } = options;
  const isEdit = method === 'PATCH' || method === 'PUT';
  const { portal, withoutTenant, etag = isEdit } = options;
  if (options.direct && (access !== 'publish' || idempotent || etag))
    throw new Error(`${summary}: a direct route would skip the interceptors that this one needs`);
  const configure: MethodDecorator = (target, key, descriptor) => {
    const body = describedBodies.get(descriptor.value as object);
    const [takesJson, settable] = [body !== undefined, body && isEdit ? fieldsOf(body, 'input') : undefined];
    const readOnly = settable && answer && fieldsOf(answer, 'output').filter((name) => !settable.includes(name));
    const direct = options.direct ? { controller: target.constructor, method: descriptor.value, status } : undefined;
    const config = { access, portal, withoutTenant, readOnly, bodyLimit, streams, takesJson, direct };
    RouteConfig(config)(target, key, descriptor);
  };
  return applyDecorators(
    RequestMapping({ method: RequestMethod[method], path }),
    HttpCode(status),
    configure,
    ...(access === 'read' || access === 'manage' ? [withinShare(options)] : []),
    ...(idempotent ? [honoursIdempotencyKey] : []),
    ...(isChange ? [audited] : []),
    ...(etag ? [UseInterceptors(sendsETag)] : []),
    ...(isEdit
      ? [ApiHeader({ name: 'If-Match', required: false, description: 'An ETag. A stale one gets 412.' })]
      : []),
    ApiOperation({
      summary,
      ...(operationId && { operationId }),
      description: (NEEDS[access] ?? `Needs the \`${access}\` scope.`) + (portal ? ' A portal token may call it.' : ''),
    }),
    ...names.map((name) => ApiParam({ name, type: String })),
    ...(access === 'public' ? [] : [ApiBearerAuth()]),
    ...(forTenant
      ? [
          ApiHeader({
            name: 'X-Tenant-Id',
            required: false,
            description: "With the operator's key or a key for all tenants: the tenant to act on.",
          }),
        ]
      : []),
    ApiResponse({ status, description: summary, ...(answer && { schema: openApiSchema(answer, 'output') }) }),
    ApiResponse({
      status: 'default',
      description: 'A problem',
      content: { 'application/problem+json': { schema: openApiSchema(problemSchema, 'output') } },
    }),
  );
}

function parameter(read: (request: FastifyRequest) => unknown, ...docs: MethodDecorator[]): ParameterDecorator {
  const inject = createParamDecorator((_, context) => read(context.getArgByIndex(0)));
  return (target, key = '', index) => {
    inject()(target, key, index);
    for (const doc of docs) doc(target, key, Object.getOwnPropertyDescriptor(target, key) ?? {});
  };
}

export const CurrentCaller = (): ParameterDecorator => parameter((request) => request.caller);

/** Text that cannot be an id gets a 404, like an id that does not exist. */
export function asId(text = '', name = 'id'): string {
  const id = text.trim();
  if (!/^[\w-]{1,100}$/.test(id)) throw new Refusal('not_found', `${name}: is not an id.`);
  return id;
}

/** A path parameter. */
export function Id(name = 'id'): ParameterDecorator {
  return parameter(({ params }) => asId((params as Record<string, string>)[name], name));
}

/** A path parameter that the caller chooses, so a bad one gets 422 and the reason. */
export function Param(name: string, schema: z.ZodType): ParameterDecorator {
  const named = z.object({ [name]: schema });
  return parameter(({ params }) => validate(named, params)[name]);
}

/** No body counts as an empty object. */
export const jsonBytesOf = ({ body }: FastifyRequest): Buffer =>
  Buffer.isBuffer(body) && body.length > 0 ? body : Buffer.from('{}');

export const jsonOf = (request: FastifyRequest): ReturnType<typeof parseJson> => parseJson(jsonBytesOf(request));

export function DescribeBody(schema: z.ZodType): MethodDecorator {
  return (target, key, descriptor) => {
    describedBodies.set(descriptor.value as object, schema);
    ApiBody({ schema: openApiSchema(schema, 'input'), required: !schema.safeParse({}).success })(
      target,
      key,
      descriptor,
    );
  };
}

export function Body(schema: z.ZodType): ParameterDecorator {
  return parameter((request) => {
    const [{ value }, { readOnly }] = [jsonOf(request), request.routeOptions.config];
    return validate(schema, readOnly ? withoutEchoed(request.caller, value, readOnly) : value);
  }, DescribeBody(schema));
}

/** An empty value counts as none, since forms and templates send `?status=&cursor=`. */
export function Query(schema: z.ZodObject): ParameterDecorator {
  const docs = Object.entries(schema.shape as Record<string, z.ZodType>).map(([name, field]) =>
    ApiQuery({ name, required: !field.safeParse(undefined).success, schema: openApiSchema(field, 'input') }),
  );
  return parameter(
    ({ query }) =>
      validate(schema, Object.fromEntries(Object.entries(query as object).filter(([, value]) => value !== ''))),
    ...docs,
  );
}
