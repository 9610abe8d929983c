import { fromJSON, type PackageDefinition } from '@grpc/proto-loader';
import { protoPath as HEALTH_PROTO } from 'grpc-health-check';
import { dirname, join } from 'node:path';
import { Root } from 'protobufjs';

const PROTO = join(dirname(require.resolve('postern/package.json')), 'libs/grpc/proto/postern/v1/postern.proto');

/** Postern's services and the health service, for Nest and for reflection. */
export function loadDefinition(): PackageDefinition {
  const root = new Root().loadSync([PROTO, HEALTH_PROTO], { keepCase: true });
  // protobufjs describes a map wrongly, and grpcurl then rejects the whole file. Only Health.List has one.
  for (const name of ['Health.List', 'HealthListResponse']) {
    const member = root.lookup(`grpc.health.v1.${name}`);
    member?.parent?.remove(member);
  }
  return fromJSON(root.toJSON(), { arrays: true });
}
