import { describedServices } from './definition';

test('reflection describes no map, which grpcurl would reject', () => {
  const messages = Object.entries(describedServices()).filter(([, { type }]) => type?.nestedType);
  expect(messages.map(([name]) => name)).toContain('grpc.health.v1.HealthCheckRequest');
  const withMaps = messages.filter(([, { type }]) => type.nestedType.some(({ options }) => options?.mapEntry));
  expect(withMaps.map(([name]) => name)).toEqual([]);
});
