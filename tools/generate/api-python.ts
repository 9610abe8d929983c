import { type Api, type Call, nameOf, type Schema } from './api-description';

const NOTICE = '# Written by `npm run generate` from docs/openapi.json. Do not edit.';
const SCALARS: Partial<Record<string, string>> = { string: 'str', integer: 'int', number: 'float', boolean: 'bool' };
const KEYWORDS = new Set(
  `and as assert async await break class continue def del elif else except finally for from global if import in is
   lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

const pascalCase = (name: string) => name.replace(/(?:^|[\W_]+)(\w)/g, (_, letter: string) => letter.toUpperCase());

function snakeCase(name: string): string {
  const snake = name.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase();
  return KEYWORDS.has(snake) ? `${snake}_` : snake;
}

const literalOf = (value: unknown) => (typeof value === 'boolean' ? pascalCase(String(value)) : JSON.stringify(value));
const docstring = (text: string | undefined, indent: string) => (text ? [`${indent}""${JSON.stringify(text)}""`] : []);
const unionOf = (types: string[]) => [...new Set(types)].join(' | ');

/** Declares each type when it is first used, so that none is named before it is declared. */
class Models {
  readonly declarations = new Map<string, string>();

  constructor(private readonly schemas: Api['schemas']) {}

  declare(name: string): string {
    if (this.declarations.has(name)) return name;
    const type = this.typeOf(this.schemas[name] ?? {}, name);
    if (type !== name) this.declarations.set(name, `${name} = ${type}`);
    return name;
  }

  /** An object that has no name of its own takes `name`. */
  typeOf(schema: Schema, name: string): string {
    const type = this.bareTypeOf(schema, name);
    return schema.nullable && type !== 'Any' ? `${type} | None` : type;
  }

  private bareTypeOf(schema: Schema, name: string): string {
    const { $ref, allOf: [only] = [], properties = {}, additionalProperties: rest } = schema;
    if ($ref) return this.declare(nameOf($ref));
    if (only) return this.typeOf(only, name);
    if (schema.enum) return `Literal[${schema.enum.map(literalOf).join(', ')}]`;
    const choices = (schema.oneOf ?? schema.anyOf)?.map((choice, index) => {
      const [kind = index] = choice.properties?.type?.enum ?? [];
      return this.typeOf(choice, name + pascalCase(String(kind)));
    });
    if (choices) return unionOf(choices);
    if (schema.format === 'binary') return 'bytes | str';
    if (schema.type === 'array') return `list[${this.typeOf(schema.items ?? {}, `${name}Item`)}]`;
    if (schema.type !== 'object') return SCALARS[schema.type ?? ''] ?? 'Any';
    if (Object.keys(properties).length > 0) return this.declareObject(schema, name);
    return `dict[str, ${typeof rest === 'object' ? this.typeOf(rest, `${name}Value`) : 'Any'}]`;
  }

  private declareObject({ properties = {}, required = [] }: Schema, name: string): string {
    const fields = Object.entries(properties).map(([key, field]) => {
      const inner = name + pascalCase(key);
      const type = this.typeOf(field, inner in this.schemas ? `${inner}Field` : inner);
      return { key, type: required.includes(key) ? type : `NotRequired[${type}]`, description: field.description };
    });
    // A class cannot have a field such as `from`.
    const lines = fields.every(({ key }) => /^[a-z]\w*$/i.test(key) && !KEYWORDS.has(key))
      ? [
          `class ${name}(TypedDict):`,
          ...fields.flatMap(({ key, type, description }) => [`    ${key}: ${type}`, ...docstring(description, '    ')]),
        ]
      : [`${name} = TypedDict("${name}", {`, ...fields.map(({ key, type }) => `    "${key}": ${type},`), '})'];
    this.declarations.set(name, lines.join('\n'));
    return name;
  }
}

function methodOf(call: Call, models: Models, { schemas }: Api): string {
  const { params, query, headers, body, answer } = call;
  // In a class that has a method named `list`, that name no longer means the type.
  const typeOf = (schema: Schema, role: string) =>
    models
      .typeOf(schema, pascalCase(call.operationId) + role)
      .replace(/"[^"]*"|\w+/g, (word) => (models.declarations.has(word) ? `models.${word}` : word))
      .replaceAll('list[', 'builtins.list[');
  const argumentOf = (name: string, schema: Schema, isRequired?: boolean) => {
    const type = typeOf(schema, pascalCase(name));
    return `${snakeCase(name)}: ${isRequired ? type : `${unionOf([...type.split(' | '), 'None'])} = None`}`;
  };
  const argumentsOf = ({ properties = {}, required = [] }: Schema = {}) =>
    Object.entries(properties).map(([name, schema]) => argumentOf(name, schema, required.includes(name)));

  const named = [...argumentsOf(query), ...argumentsOf(headers)];
  const inPath = [...call.name.matchAll(/\{(\w+)}/g)].map(([, name = '']) => `${snakeCase(name)}: str`);
  const all = ['self', ...inPath, ...(body ? [argumentOf('body', body, call.needsBody)] : [])];
  if (named.length > 0) all.push('*', ...named);

  const passed = Object.entries({ params, query, headers }).flatMap(([field, group]) => {
    const pairs = Object.keys(group?.properties ?? {}).map((name) => `"${name}": ${snakeCase(name)}`);
    return group ? [`${field}={${pairs.join(', ')}}`] : [];
  });
  const request = `Call(${[`"${call.name}"`, ...passed, ...(body ? ['body=body'] : [])].join(', ')})`;

  const fields = (answer?.$ref ? schemas[nameOf(answer.$ref)] : answer)?.properties;
  const item = fields?.next_cursor && fields.data?.items;
  let [returned, statement] = ['None', `self._transport.send(${request})`];
  if (item) [returned, statement] = [`Iterator[${typeOf(item, 'Item')}]`, `return self._transport.items(${request})`];
  else if (answer) {
    returned = typeOf(answer, 'Answer');
    statement = `return cast(${returned}, self._transport.json(${request}))`;
  } else if (call.name.startsWith('GET')) {
    [returned, statement] = ['httpx.Response', `return self._transport.send(${request}, stream=True)`];
  }
  return [
    `    def ${snakeCase(call.operationId.replace(/^[^_]+_/, ''))}(${all.join(', ')}) -> ${returned}:`,
    ...docstring([call.summary, call.name].join(': '), '        '),
    `        ${statement}`,
  ].join('\n');
}

/** The call `Webhooks_rotateSecret` becomes `client.webhooks.rotate_secret`. */
export function pythonOf(api: Api): { models: string; calls: string } {
  const models = new Models(api.schemas);
  for (const name of Object.keys(api.schemas)) models.declare(name);
  const groups = new Map<string, string[]>();
  for (const call of api.calls) {
    const group = call.operationId.replace(/_.*/, '');
    groups.set(group, [...(groups.get(group) ?? []), methodOf(call, models, api)]);
  }
  const classes = [...groups].map(([group, methods]) => `class ${group}(Group):\n${methods.join('\n\n')}`);
  const members = [...groups.keys()].map((group) => `        self.${snakeCase(group)} = ${group}(transport)`);
  return {
    models: `${NOTICE}
from typing import Any, Literal, NotRequired, TypedDict


${[...models.declarations.values()].join('\n\n\n')}
`,
    calls: `${NOTICE}
import builtins
from collections.abc import Iterator
from typing import Literal, cast

import httpx

from . import models
from ._transport import Call, Group, Transport


${classes.join('\n\n\n')}


class Calls(Group):
    def __init__(self, transport: Transport) -> None:
        super().__init__(transport)
${members.join('\n')}
`,
  };
}
