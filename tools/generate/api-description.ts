import { emailSchema, logRecordSchema } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { StandaloneModule } from '../../apps/standalone/src/standalone.module';
import { withReferences } from '../../libs/api/src/components';
import { openApiSchema } from '../../libs/api/src/endpoint';
import { describeApi } from '../../libs/api/src/openapi';

/** The part of OpenAPI 3.0 that Postern's schemas use. */
export interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  description?: string;
  nullable?: boolean;
  enum?: unknown[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

type Content = Record<string, { schema?: Schema } | undefined>;

interface Operation {
  operationId: string;
  summary?: string;
  parameters?: { name: string; in: string; required?: boolean; schema?: Schema }[];
  requestBody?: { required?: boolean; content: Content };
  responses: Record<string, { content?: Content }>;
}

/** A route, as the SDKs need it. Each group of parameters is an object's schema. */
export interface Call {
  /** Such as `GET /v1/webhooks/{id}`. */
  name: string;
  operationId: string;
  summary?: string;
  params?: Schema;
  query?: Schema;
  headers?: Schema;
  body?: Schema;
  needsBody: boolean;
  answer?: Schema;
}

export interface Api {
  calls: Call[];
  schemas: Record<string, Schema>;
}

export const nameOf = ($ref: string): string => $ref.slice($ref.lastIndexOf('/') + 1);

function callOf(name: string, { operationId, summary, parameters = [], requestBody, responses }: Operation): Call {
  const groupIn = (place: string): Schema | undefined => {
    // A client names the tenant once, for all its calls.
    const group = parameters.filter((parameter) => parameter.in === place && parameter.name !== 'X-Tenant-Id');
    if (group.length === 0) return undefined;
    return {
      type: 'object',
      properties: Object.fromEntries(group.map(({ name, schema = {} }) => [name, schema])),
      required: group.filter((parameter) => parameter.required).map(({ name }) => name),
    };
  };
  const success = Object.entries(responses).find(([status]) => status.startsWith('2'))?.[1];
  return {
    name,
    operationId,
    summary,
    params: groupIn('path'),
    query: groupIn('query'),
    headers: groupIn('header'),
    body: Object.values(requestBody?.content ?? {})[0]?.schema,
    needsBody: requestBody?.required ?? false,
    answer: success?.content?.['application/json']?.schema,
  };
}

/** The OpenAPI document, and what the SDKs take from it. They also get the shapes of a webhook's email and of the log. */
export async function describe(): Promise<{ document: object; api: Api }> {
  const document = await describeApi(StandaloneModule, new Settings({ POSTERN_KAFKA_BROKERS: 'unused:9092' }));
  const calls = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods as Record<string, Operation>).map(([method, operation]) =>
      callOf(`${method.toUpperCase()} ${path}`, operation),
    ),
  );
  const schemas = { ...document.components?.schemas };
  for (const [title, schema] of Object.entries({ StoredEmail: emailSchema, LogRecord: logRecordSchema })) {
    withReferences({ ...openApiSchema(schema, 'output'), title }, schemas);
  }
  return { document, api: { calls, schemas } };
}
