import { request } from 'undici';
import { pythonProgram } from '../python';
import { Daemon } from './daemon';

/** moto, which keeps its queues in memory. */
export function sqsDaemon(port: number): Daemon {
  const moto = pythonProgram('moto_server', 'moto[sqs]==5.2.1', 'flask', 'flask-cors');
  return new Daemon([moto, '-H', '127.0.0.1', '-p', String(port)], port);
}

export async function callSqs<Answer>(port: number, action: string, input: object): Promise<Answer> {
  const { statusCode, body } = await request(`http://127.0.0.1:${port}/`, {
    method: 'POST',
    headers: {
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-target': `AmazonSQS.${action}`,
      // moto finds the service and the region here.
      authorization:
        'AWS4-HMAC-SHA256 Credential=TESTKEY/20270101/us-east-1/sqs/aws4_request, SignedHeaders=host, Signature=0',
    },
    body: JSON.stringify(input),
  });
  if (statusCode !== 200) throw new Error(await body.text());
  return (await body.json()) as Answer;
}
