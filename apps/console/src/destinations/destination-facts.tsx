import type { ReactNode } from 'react';
import type { Webhook } from '../api/types';
import { Copyable } from '../ui/values';
import { DESTINATION_NAMES } from './destination-values';

/** Where a webhook delivers to, for `Facts`. */
export function destinationFacts({ url, destination }: Webhook): Record<string, ReactNode> {
  if (!destination) return { URL: <Copyable>{url}</Copyable> };
  const kind = { Destination: DESTINATION_NAMES[destination.type] };
  switch (destination.type) {
    case 'kafka':
      return {
        ...kind,
        Brokers: `${destination.brokers.join(', ')}, ${destination.tls ? 'with' : 'without'} TLS`,
        Topic: <Copyable>{destination.topic}</Copyable>,
      };
    case 'rabbitmq':
      return {
        ...kind,
        Broker: <Copyable>{destination.url}</Copyable>,
        Exchange: destination.exchange || 'The default',
        'Routing key': destination.routing_key ?? "The event's type",
      };
    case 'sqs':
      return { ...kind, Queue: <Copyable>{destination.queue_url}</Copyable>, Region: destination.region };
    case 'poll':
      return kind;
  }
}
