import type { Webhook } from '../api/types';
import { Badge } from '../ui/values';

export function StateBadge({ webhook }: { webhook: Webhook }) {
  return (
    <>
      <State webhook={webhook} /> {webhook.all_tenants && <Badge>All tenants</Badge>}
    </>
  );
}

function State({ webhook: { paused, unhealthy_since } }: { webhook: Webhook }) {
  if (paused) return <Badge tone="info">Paused</Badge>;
  return unhealthy_since ? <Badge tone="bad">Unhealthy</Badge> : <Badge tone="good">Active</Badge>;
}
