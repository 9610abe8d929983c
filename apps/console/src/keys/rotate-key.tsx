import { call } from '../api/client';
import type { ApiKey } from '../api/types';
import { useMe } from '../session/me';
import { currentSession, signIn } from '../session/session';
import { Confirm } from '../ui/actions';

/** If it is the key that the console is signed in with, the console goes on with the new one. */
async function rotate({ id, hint }: ApiKey, isOperator: boolean) {
  const { key, ownTenantId = '' } = currentSession();
  const rotated = await call('POST /v1/api-keys/{id}/rotate', { id });
  if (!isOperator && key?.endsWith(hint)) signIn(rotated.key, ownTenantId);
  return rotated;
}

export function RotateKey({ apiKey }: { apiKey: ApiKey }) {
  const { operator } = useMe();
  return (
    <Confirm
      label="Rotate"
      title={`Rotate \u2068${apiKey.name}\u2069?`}
      run={() => rotate(apiKey, operator)}
      reveal={({ key }) => [{ title: 'The new key', secret: key, advice: 'Give it to all that used the old one.' }]}
    >
      The key that ends in {apiKey.hint} stops working at once, and you get a new one. The keys and portal links that it
      made keep working.
    </Confirm>
  );
}
