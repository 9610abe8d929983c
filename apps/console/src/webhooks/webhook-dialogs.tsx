import { type ComponentProps, lazy, Suspense } from 'react';

// The form is large, and most visits never open it, so it loads when it is first needed.

const Create = lazy(async () => ({ default: (await import('./webhook-form')).CreateWebhook }));
const Edit = lazy(async () => ({ default: (await import('./webhook-form')).EditWebhook }));

export const CreateWebhook = (props: ComponentProps<typeof Create>) => (
  <Suspense>
    <Create {...props} />
  </Suspense>
);

export const EditWebhook = (props: ComponentProps<typeof Edit>) => (
  <Suspense>
    <Edit {...props} />
  </Suspense>
);
