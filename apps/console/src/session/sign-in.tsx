import { useActionState } from 'react';
import { clientOf, toApiError } from '../api/client';
import { Brand } from '../shell/brand';
import { Button } from '../ui/button';
import { Field } from '../ui/fields';
import { textOf } from '../ui/form-values';
import { Alert } from '../ui/loaded';
import { forgetSecrets } from '../ui/secrets';
import { signIn, useSession } from './session';

const UNKNOWN = 'This key is unknown or was revoked.';

async function submit(_before: string | undefined, form: FormData): Promise<string | undefined> {
  // People paste the whole line of stack.env, or of a request.
  const key = textOf(form, 'key').replace(/^(POSTERN_\w+=|(authorization:\s*)?bearer\s+)/i, '');
  if (!/^[ -~]+$/.test(key)) return UNKNOWN;
  try {
    const { tenant } = await clientOf({ key }).request('GET /v1/me');
    forgetSecrets();
    signIn(key, tenant.id);
    return undefined;
  } catch (error) {
    const { status, message } = toApiError(error);
    return status === 401 ? UNKNOWN : message;
  }
}

export function SignIn() {
  const [error, action, isPending] = useActionState(submit, useSession().notice);
  return (
    <main className="sign-in-page">
      <title>Sign in · Postern</title>
      <form className="card padded stack" action={action}>
        <Brand />
        <h1>Sign in</h1>
        <Field
          label="API key"
          name="key"
          type="password"
          required
          autoFocus
          hint="It is kept in this tab only, until you close it."
        />
        {error && <Alert>{error}</Alert>}
        <Button className="primary" isBusy={isPending}>
          Sign in
        </Button>
      </form>
      <p className="muted">
        Running Postern yourself? Your key is <code>POSTERN_ADMIN_KEY</code> in <code>.postern/stack.env</code>.
      </p>
    </main>
  );
}
