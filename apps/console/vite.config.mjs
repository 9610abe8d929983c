import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

/** The server sends these to browsers that take gzip, and compresses nothing itself. */
const precompress = {
  name: 'precompress',
  writeBundle({ dir }, bundle) {
    for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file))) {
      writeFileSync(join(dir, `${name}.gz`), gzipSync(readFileSync(join(dir, name)), { level: 9 }));
    }
  },
};

// Whatever NODE_ENV the shell has, a build is for production.
if (process.argv.includes('build')) process.env.NODE_ENV = 'production';

export default {
  root: import.meta.dirname,
  base: '/console/',
  plugins: [precompress],
  // The libraries' indexes need Node, so the console imports only these parts.
  resolve: {
    alias: {
      '@postern/sdk/client': join(import.meta.dirname, '../../libs/sdk/src/client'),
      '@postern/domain/raw-json': join(import.meta.dirname, '../../libs/domain/src/events/raw-json.ts'),
    },
  },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    rolldownOptions: {
      input: ['index.html', 'portal.html'].map((page) => join(import.meta.dirname, page)),
      // "use client" in a library means nothing where no server renders.
      checks: { moduleLevelDirective: false },
    },
    license: { fileName: 'assets/licenses.txt' },
  },
  server: { proxy: { '/v1': `http://127.0.0.1:${process.env.POSTERN_HTTP_PORT ?? 8025}` } },
};
