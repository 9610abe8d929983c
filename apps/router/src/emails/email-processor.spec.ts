import { EmailProcessor } from './email-processor';

test("a flood has 28 small objects on their way to the local S3, and another tenant's does not wait for them", async () => {
  const keys = [];
  const reader = { read: async () => ({ fields: [], attachments: [] }) };
  const processor = new EmailProcessor(reader, { isLocal: true, put: (key) => new Promise(() => keys.push(key)) }, {});
  for (const tenant_id of [...Array(100).fill('busy'), 'quiet'])
    void processor.readAndStore({ tenant_id, id: 'id', nonce: 'nonce', body: Buffer.from('Hello') }, false);
  await new Promise(setImmediate);
  expect(['busy', 'quiet'].map((tenant) => keys.filter((key) => key.includes(tenant)).length)).toEqual([28, 1]);
});
