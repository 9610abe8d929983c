import { Settings } from './settings';

const settingsOf = (more) => new Settings({ POSTERN_KAFKA_BROKERS: 'kafka:9092', ...more });

test.each([
  [{ POSTERN_KAFKA_BROKERS: ' ' }, 'POSTERN_KAFKA_BROKERS: is required'],
  [{ POSTERN_KAFKA_BROKERS: ',' }, 'POSTERN_KAFKA_BROKERS: must be a list such as'],
  [{ POSTERN_KAFKA_BROKERS: 'SASL_SSL://kafka:9092' }, 'POSTERN_KAFKA_BROKERS: must be a list such as'],
  [{ POSTERN_RETENTION_DAYS: '30d' }, 'POSTERN_RETENTION_DAYS: must be a whole number from 1 to 3650'],
  [{ POSTERN_KAFKA_TLS: 'maybe' }, 'POSTERN_KAFKA_TLS: must be true or false'],
  [{ POSTERN_KAFKA_SASL_MECHANISM: 'gssapi' }, 'POSTERN_KAFKA_SASL_MECHANISM: must be one of plain, scram-sha-256'],
  [{ POSTERN_KAFKA_SASL_USERNAME: 'a' }, 'POSTERN_KAFKA_SASL_MECHANISM is required with POSTERN_KAFKA_SASL_USERNAME'],
  [{ POSTERN_GRPC_TLS_KEY: 'key.pem' }, 'POSTERN_GRPC_TLS_CERT is required with POSTERN_GRPC_TLS_KEY'],
  [{ POSTERN_RETIRED_ENCRYPTION_KEYS: 'c2hvcnQ=' }, 'POSTERN_RETIRED_ENCRYPTION_KEYS: must be a list of keys'],
  [{ POSTERN_DATABASE_URL: 'postgres://db/postern?sslrootcert=/no/ca.pem' }, /POSTERN_DATABASE_URL: .*\/no\/ca.pem/],
])('%j is refused by name', (env, message) => {
  expect(() => settingsOf(env)).toThrow(message);
});

test('values may be typed as people type them', () => {
  const keys = [Buffer.alloc(32, 1), Buffer.alloc(32, 255)].map((key) => key.toString('base64'));
  const { values } = settingsOf({
    POSTERN_KAFKA_BROKERS: 'a:9092, b:9092,',
    POSTERN_KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512',
    POSTERN_KAFKA_SASL_USERNAME: 'postern',
    POSTERN_KAFKA_SASL_PASSWORD: 'from a file\n',
    POSTERN_KAFKA_TLS: 'TRUE',
    POSTERN_RETIRED_ENCRYPTION_KEYS: keys.join(', '),
    POSTERN_HTTP_PORT: '',
  });
  expect(values).toMatchObject({
    kafka_brokers: ['a:9092', 'b:9092'],
    kafka_sasl_mechanism: 'scram-sha-512',
    kafka_sasl_password: 'from a file',
    kafka_tls: true,
    retired_encryption_keys: keys,
    http_port: 8025,
  });
});

test('a mistyped variable is named, and its value is not', () => {
  const { warnings } = settingsOf({ POSTERN_ADMINKEY: 'hidden', POSTERN_HOME: '/data', PATH: '/bin' });
  expect(warnings).toEqual(['POSTERN_ADMINKEY is not a setting, and is ignored. docs/settings.md lists the settings.']);
});

test('a key given in place of its path is not quoted', () => {
  const settings = settingsOf({ POSTERN_KAFKA_TLS_CERT: 'a', POSTERN_KAFKA_TLS_KEY: '-----BEGIN PRIVATE KEY-----abc' });
  expect(() => settings.pem('kafka_tls_key')).toThrow(/^POSTERN_KAFKA_TLS_KEY: takes a file's path, not its content.$/);
});
