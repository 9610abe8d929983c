import { useParams } from 'react-router';
import { useGet } from '../api/queries';
import { DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { Found, Loaded } from '../ui/loaded';
import { Facts, Page, Section } from '../ui/page';
import { Copyable, Time } from '../ui/values';
import { PROVIDERS, type Source } from './providers';
import { SetupSteps } from './setup-steps';
import { EditSource } from './source-form';
import { SourceRequests } from './source-requests';

export function SourcePage() {
  const { id } = useParams();
  return <Found query={useGet('GET /v1/sources/{id}', { id })}>{(source) => <SourceView source={source} />}</Found>;
}

function SourceView({ source }: { source: Source }) {
  const { id, name, provider, topic_arn } = source;
  const requests = useGet('GET /v1/sources/{id}/requests', { id });
  const actions = (
    <>
      <DialogButton label="Edit">{(close) => <EditSource id={id} close={close} />}</DialogButton>
      <DeleteButton deletion="DELETE /v1/sources/{id}" id={id} name={name} then="/sources">
        Requests to its URL are refused from now on. The events and mail that it brought stay.
      </DeleteButton>
    </>
  );
  return (
    <Page title={name} parent="Sources" actions={actions}>
      <div className="columns">
        <Section title="Last requests">
          <Loaded query={requests}>{({ data }) => <SourceRequests requests={data} />}</Loaded>
        </Section>
        <div className="stack">
          <SetupSteps source={source} requests={requests.data?.data ?? []} />
          <Section title="Settings">
            <Facts
              facts={{
                Provider: PROVIDERS[provider].name,
                Topic: topic_arn && <Copyable>{topic_arn}</Copyable>,
                Bucket: source.bucket?.name,
                'SPF header': source.trust_spf_header && 'Trusted',
                'Source id': <Copyable>{id}</Copyable>,
                Created: <Time at={source.created_at} />,
              }}
            />
          </Section>
        </div>
      </div>
    </Page>
  );
}
