import { describe } from './api-description';
import { pythonOf } from './api-python';
import { keyedCallsOf, typeScriptOf } from './api-typescript';

/** The OpenAPI file, and the SDKs' types from it. */
export async function generate(): Promise<Record<string, string>> {
  const { document, api } = await describe();
  const python = pythonOf(api);
  return {
    'docs/openapi.json': `${JSON.stringify(document, null, 2)}\n`,
    'libs/sdk/src/client/api.generated.ts': await typeScriptOf(api),
    'libs/sdk/src/client/keyed-calls.generated.ts': keyedCallsOf(api),
    'sdks/python/postern/models.py': python.models,
    'sdks/python/postern/_calls.py': python.calls,
  };
}
