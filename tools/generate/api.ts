import { describe } from './api-description';
import { typeScriptOf } from './api-typescript';

/** The OpenAPI file, and the SDKs' types from it. */
export async function generate(): Promise<Record<string, string>> {
  const { document, api } = await describe();
  return {
    'docs/openapi.json': `${JSON.stringify(document, null, 2)}\n`,
    'libs/sdk/src/client/api.generated.ts': await typeScriptOf(api),
  };
}
