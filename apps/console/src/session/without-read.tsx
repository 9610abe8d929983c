import { PublishExample } from '../deliveries/publish-example';
import { Empty, Page } from '../ui/page';
import { useCan, useMe } from './me';

export function WithoutRead() {
  const { scopes } = useMe();
  const canPublish = useCan('publish');
  return (
    <Page title="This key cannot read">
      <Empty title={`It may only ${scopes.join(' and ')}`} example={canPublish && <PublishExample />}>
        It works with the <a href="/docs">API</a>. To see deliveries, emails and webhooks here, sign in with a key that
        has the <code>read</code> scope.
      </Empty>
    </Page>
  );
}
