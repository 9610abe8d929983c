import { Field } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { More } from '../ui/more';
import { SecretField } from '../ui/secret-field';
import type { Source } from './providers';

/** Undefined keeps the bucket that is `saved`, and null removes it. */
export function bucketOf(form: FormData, saved: Source['bucket']) {
  const [name, region, endpoint] = ['name', 'region', 'endpoint'].map((part) => optionalOf(form, `bucket.${part}`));
  const key = {
    access_key_id: textOf(form, 'bucket.access_key_id'),
    secret_access_key: textOf(form, 'bucket.secret_access_key'),
  };
  const hasKey = Boolean(key.access_key_id || key.secret_access_key);
  if (!name && hasKey) throw new Error('bucket.name: is required with an access key.');
  if (!name) return saved ? null : undefined;
  if (hasKey) return { name, region, endpoint, ...key };
  if (name === saved?.name && region === saved.region && endpoint === saved.endpoint) return undefined;
  throw new Error('bucket.access_key_id: is required for a new or changed bucket, and so is its secret.');
}

export function BucketFields({ bucket }: Pick<Source, 'bucket'>) {
  return (
    <More title="Mail that SES stores in S3" isSet={Boolean(bucket)}>
      <Field label="Bucket" name="bucket.name" placeholder="None" defaultValue={bucket?.name} />
      <div className="fields">
        <Field
          label="Access key id"
          name="bucket.access_key_id"
          placeholder={bucket ? 'Unchanged' : undefined}
          hint="It must be able to read the objects."
        />
        <SecretField
          label="Secret access key"
          name="bucket.secret_access_key"
          placeholder={bucket ? 'Unchanged' : ''}
        />
      </div>
      <div className="fields">
        <Field label="Region" name="bucket.region" placeholder="The topic's" defaultValue={bucket?.region} />
        <Field label="Endpoint" name="bucket.endpoint" placeholder="Amazon's" defaultValue={bucket?.endpoint} />
      </div>
    </More>
  );
}
