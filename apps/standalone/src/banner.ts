import type { Settings } from '@postern/runtime';
import { join } from 'node:path';

export function bannerOf(settings: Settings, home: string): string {
  const { host, smtp_port, grpc_port, kafka_brokers } = settings.values;
  return `Postern is ready

  Console ${settings.publicUrl}/console
  HTTP    ${settings.publicUrl}  (API reference at /docs)
  SMTP    ${settings.smtpHost}:${smtp_port}
  gRPC    ${host}:${grpc_port}
  Kafka   ${kafka_brokers.join(',')}
  Key     POSTERN_ADMIN_KEY in ${join(home, 'stack.env')}

Next, in another terminal: npx postern listen support@example.test
Ctrl-C stops everything.`;
}
