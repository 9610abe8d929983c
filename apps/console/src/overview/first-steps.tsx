import { Link } from 'react-router';
import { useAll } from '../api/queries';
import { PublishExample } from '../deliveries/publish-example';
import { MailExample } from '../emails/mail-example';
import { Section } from '../ui/page';
import { Step, Steps } from '../ui/steps';

export function FirstSteps({ hasWebhook }: { hasWebhook: boolean }) {
  const hasDomain = useAll('GET /v1/domains').data?.some(({ verified }) => verified);
  const hasRoute = Boolean(useAll('GET /v1/transactional/inbound/routes').data?.length);
  return (
    <Section title="Get your first delivery">
      <Steps>
        <Step title={<Link to="/webhooks">Create a webhook</Link>} isDone={hasWebhook}>
          <p className="muted">The URL that Postern posts to, and the event types that it wants.</p>
        </Step>
        <Step title={<Link to="/domains">For mail, add a domain</Link>} isDone={hasDomain}>
          <p className="muted">Postern takes mail only for domains that are verified.</p>
        </Step>
        <Step title={<Link to="/routes">For mail, add a route</Link>} isDone={hasRoute}>
          <p className="muted">It leads the mail for an address to a webhook.</p>
        </Step>
        <Step title="Publish an event, or send mail">
          <p className="muted">
            Set <code>KEY</code> to one of this tenant's <Link to="/keys">API keys</Link>. An event is delivered only to
            webhooks that want its type.
          </p>
          <PublishExample />
          <MailExample />
        </Step>
      </Steps>
    </Section>
  );
}
