import { nameSchemas } from '@postern/domain';
import { z } from 'zod';
import { withReferences } from './components';
import { openApiSchema } from './endpoint';

const person = z.object({ title: z.string() });
nameSchemas({ Person: person });
const $ref = '#/components/schemas/Person';

test('a named schema is listed once, and each use keeps its own description and null', () => {
  const schemas = {};
  const team = z.object({ all: z.array(person), lead: person.describe('Decides.').nullable() });
  expect(withReferences(openApiSchema(team, 'output'), schemas).properties).toEqual({
    all: { type: 'array', items: { $ref } },
    lead: { allOf: [{ $ref }], description: 'Decides.', nullable: true },
  });
  expect(schemas).toEqual({ Person: expect.objectContaining({ properties: { title: { type: 'string' } } }) });
});

test('two different schemas cannot share a name', () => {
  const both = z.object({ one: person, other: z.object({}).meta({ title: 'Person' }) });
  expect(() => withReferences(openApiSchema(both, 'output'), {})).toThrow('Two different schemas are named Person');
});
