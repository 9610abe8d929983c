import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder } from '../home/files';
import { acceptsConnections, LOOPBACK } from '../ports';
import { JVM_FLAGS, writeProperties, type Java } from './java';
import type { Server } from './server';

export function s3Server(home: string, port: number, login: { id: string; secret: string }, java: Java): Server {
  const folder = join(home, 's3');
  const jvm = [java.program, ...JVM_FLAGS, '-Xms64m', '-Xmx512m'];
  const main = ['-cp', join(java.jars, 's3proxy', '*'), 'org.gaul.s3proxy.Main'];
  return {
    id: 's3',
    name: 'S3Proxy',
    port,
    command: { folder, argv: [...jvm, ...main, '--properties', 's3proxy.properties'] },
    isReady: async (hasLogged) => (await acceptsConnections(port)) && hasLogged(/Started \S+ServerConnector/),

    prepare() {
      makePrivateFolder(folder);
      mkdirSync(join(folder, 'data'), { recursive: true, mode: 0o700 });
      writeProperties(join(folder, 's3proxy.properties'), {
        's3proxy.endpoint': `http://${LOOPBACK}:${port}`,
        's3proxy.authorization': 'aws-v2-or-v4',
        's3proxy.identity': login.id,
        's3proxy.credential': login.secret,
        'jclouds.provider': 'filesystem-nio2',
        'jclouds.identity': 'unused',
        'jclouds.credential': 'unused',
        'jclouds.filesystem.basedir': join(folder, 'data'),
      });
    },
  };
}
