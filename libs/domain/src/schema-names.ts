import { z } from 'zod';

/**
 * Gives each schema its name in the OpenAPI file and in the SDKs. A schema keeps its name through `optional`, `describe`
 * and `refine`. One that is made from it by `extend`, `pick` or `partial` needs a name of its own.
 */
export function nameSchemas(schemas: Record<string, z.ZodType>): void {
  for (const [title, schema] of Object.entries(schemas)) z.globalRegistry.add(schema, { ...schema.meta(), title });
}
