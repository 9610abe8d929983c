import { createSocket, type RemoteInfo } from 'node:dgram';
import { once } from 'node:events';
import * as packet from 'dns-packet';

type RecordType = 'A' | 'AAAA' | 'MX' | 'PTR' | 'TXT';
type Fault = 'silence' | 'servfail';

const RCODE = { ok: 0, servfail: 2, nxdomain: 3 };

/** A DNS server on loopback that knows only what it is told, so that no look-up leaves the machine. */
export class DnsServer {
  /** Every question so far, as `TXT example.test`. */
  readonly questions: string[] = [];
  private readonly socket = createSocket('udp4');
  private readonly records: { name: string; type: RecordType; value: string }[] = [];
  private readonly faults = new Map<string, Fault>();

  static async start(): Promise<DnsServer> {
    const server = new DnsServer();
    server.socket.on('message', (query, client) => server.answer(query, client)).bind(0, '127.0.0.1');
    await once(server.socket, 'listening');
    return server;
  }

  /** As `host:port`. */
  get address(): string {
    return `127.0.0.1:${this.socket.address().port}`;
  }

  add(name: string, type: RecordType, value: string): this {
    this.records.push({ name: name.toLowerCase(), type, value });
    return this;
  }

  /** Makes a domain and every name under it fail. The empty domain stands for all names. */
  break(domain: string, fault: Fault): this {
    this.faults.set(domain, fault);
    return this;
  }

  async close(): Promise<void> {
    await once(this.socket.close(), 'close');
  }

  private answer(bytes: Buffer, client: RemoteInfo): void {
    const { id, questions = [] } = packet.decode(bytes);
    const { name: asked, type } = questions[0] as packet.Question;
    const name = asked.toLowerCase();
    this.questions.push(`${type} ${name}`);
    const fault = [...this.faults].find(([domain]) => !domain || `.${name}`.endsWith(`.${domain}`))?.[1];
    if (fault === 'silence') return;

    const known = fault ? [] : this.records.filter((record) => record.name === name);
    const answers = known
      .filter((record) => record.type === type)
      .map(({ value }) => ({ name: asked, type, ttl: 60, data: dataOf(type, value) }) as packet.Answer);
    const flags = packet.RECURSION_AVAILABLE | RCODE[fault ?? (known.length ? 'ok' : 'nxdomain')];
    this.socket.send(packet.encode({ id, type: 'response', flags, questions, answers }), client.port, client.address);
  }
}

function dataOf(type: string, value: string) {
  if (type === 'TXT') return value.match(/.{1,255}/g);
  return type === 'MX' ? { preference: 10, exchange: value } : value;
}
