import { SecretField } from '../ui/secret-field';

export function OwnSecretField() {
  return (
    <SecretField
      label="Your own secret"
      name="secret"
      hint="For an endpoint that has one already. Otherwise a new one is made."
    />
  );
}
