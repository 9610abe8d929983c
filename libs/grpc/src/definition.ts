import { fromJSON, type PackageDefinition } from '@grpc/proto-loader';
import { protoPath as HEALTH_PROTO } from 'grpc-health-check';
import { dirname, join } from 'node:path';
import { Field, Root } from 'protobufjs';

const PROTO = join(dirname(require.resolve('postern/package.json')), 'libs/grpc/proto/postern/v1/postern.proto');

const definitionOf = (root: Root) => fromJSON(root.toJSON(), { arrays: true });

/** Postern's services and the health service, as reflection describes them. */
export const describedServices = (): PackageDefinition => definitionOf(loadProto());

/** The same, except that a published event's data stays a view of the request. Text and bytes are the same on the wire. */
export function servedServices(): PackageDefinition {
  const root = loadProto();
  const request = root.lookupType('postern.v1.PublishRequest');
  const text = request.get('data_json') as Field;
  request.remove(text).add(new Field(text.name, text.id, 'bytes'));
  return definitionOf(root);
}

function loadProto(): Root {
  const root = new Root().loadSync([PROTO, HEALTH_PROTO], { keepCase: true });
  // protobufjs describes a map wrongly, and grpcurl then rejects the whole file. Only Health.List has one.
  for (const name of ['Health.List', 'HealthListResponse']) {
    const member = root.lookup(`grpc.health.v1.${name}`);
    member?.parent?.remove(member);
  }
  return root;
}
