import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { program } from '../system/programs';

/** A new authority, and one certificate from it for 127.0.0.1 and localhost, which serves clients too. */
export function issueCertificate(folder: string, name: string) {
  const [ca, caKey, cert, key] = ['ca', 'ca-key', 'cert', 'key'].map((part) => join(folder, `${name}-${part}.pem`));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' ');
  const create = (...args: string[]) => execFileSync(program('openssl'), [...request, ...args], { stdio: 'pipe' });
  create('-subj', `/CN=${name}`, '-out', ca, '-keyout', caKey);
  create(
    ...['-subj', '/CN=localhost', '-out', cert, '-keyout', key, '-CA', ca, '-CAkey', caKey],
    ...['-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1', '-addext', 'basicConstraints=CA:FALSE'],
  );
  return { ca, cert, key };
}

export type Certificate = ReturnType<typeof issueCertificate>;
