const { existsSync, readFileSync } = require('node:fs');
const { dirname, join, relative, resolve, sep } = require('node:path');
const { preProcessFile } = require('typescript');

const ROOT = resolve(__dirname, '../..');

/** Which library may import which. Each names only libraries above it, so there can be no circle. */
const LIBRARIES = {
  process: [],
  sdk: [],
  stack: ['process'],
  domain: [],
  dns: ['domain'],
  messages: ['domain'],
  runtime: ['domain', 'process'],
  egress: ['dns', 'domain'],
  expressions: ['domain', 'runtime'],
  mail: ['dns', 'domain', 'runtime'],
  sources: ['domain', 'mail'],
  kafka: ['domain', 'messages', 'process', 'runtime'],
  database: ['domain', 'runtime'],
  destinations: ['database', 'domain', 'egress', 'kafka', 'runtime'],
  storage: ['database', 'domain', 'mail', 'process', 'runtime'],
  catalog: ['database', 'domain', 'kafka', 'messages', 'runtime'],
  api: ['catalog', 'database', 'domain', 'runtime'],
  grpc: ['api', 'database', 'domain', 'runtime'],
};

/** The stack checks that the local broker takes its login, before any service is loaded. */
const MAY_USE_KAFKAJS = /^libs\/(kafka\/|stack\/src\/servers\/kafka-login)/;
/** The SDK's inbox and outbox work in the user's own database, and the stack creates the local one. */
const MAY_HAVE_SQL = /^libs\/(database\/|sdk\/src\/(in|out)box\/|stack\/src\/servers\/postgres)/;
const SQL =
  /\b(SELECT\s|INSERT INTO\b|UPDATE\s.*\bSET\b|DELETE FROM\b|TRUNCATE\s|(CREATE|ALTER|DROP) (TABLE|INDEX)\b)/s;

const pathOf = (file) => relative(ROOT, file).replaceAll(sep, '/');
const projectOf = (path) => path.split('/', 2).join('/');

function problemOfImport(path, source) {
  const [kind, name] = path.split('/');
  if (source.startsWith('.')) {
    const target = projectOf(pathOf(join(ROOT, dirname(path), source)));
    if (target === projectOf(path)) return undefined;
    if (!target.startsWith('apps/')) return 'Import a library by its alias, such as @postern/domain.';
    const startsOthers = projectOf(path) === 'apps/standalone' || (name === 'cli' && target === 'apps/standalone');
    return startsOthers ? undefined : 'Nothing imports an app. Move what is shared to libs/.';
  }
  const [, library, inside] = /^@postern\/([^/]+)(\/.*)?/.exec(source) ?? [];
  if (library && kind === 'libs' && !LIBRARIES[name]?.includes(library))
    return `libs/${name} may not import libs/${library}. The table is in tools/lint/boundaries.js.`;
  // The console runs in a browser, which cannot load a library's index.
  if (inside && !(name === 'console' && /^@postern\/(sdk\/client\/|domain\/raw-json$)/.test(source)))
    return "Import only what a library's index exports.";
  if (source.startsWith('kafkajs/') && !path.startsWith('libs/kafka/src/kafkajs/'))
    return 'Only libs/kafka/src/kafkajs reaches inside kafkajs.';
  if (source === 'kafkajs' && !MAY_USE_KAFKAJS.test(path)) return 'Only libs/kafka imports kafkajs.';
  if (name === 'domain' && /^(@nestjs\/|node:(?!buffer|crypto|url|net))/.test(source))
    return 'libs/domain imports no I/O.';
  return undefined;
}

function fileOf(importer, source) {
  if (!source.startsWith('.')) return undefined;
  const base = resolve(dirname(importer), source.replace(/\.js$/, ''));
  return ['.ts', '.tsx', '/index.ts'].map((ending) => resolve(base + ending)).find(existsSync);
}

/** The chain of imports that leads from `file` to `goal`, if there is one. Imports of types count too. */
function chainTo(goal, file, seen) {
  if (file === goal) return [file];
  if (!file || seen.has(file)) return undefined;
  seen.add(file);
  for (const { fileName } of preProcessFile(readFileSync(file, 'utf8')).importedFiles) {
    const rest = chainTo(goal, fileOf(file, fileName), seen);
    if (rest) return [file, ...rest];
  }
  return undefined;
}

/** Makes a rule that reports what `check` says about each import, re-export, `import()` and `require()`. */
function importRule(check) {
  const create = (context) => {
    const seen = new Set();
    const visit = (node) => {
      const message = typeof node?.value === 'string' && check(context.filename, node.value, seen);
      if (message) context.report({ node, message });
    };
    return {
      'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration': (node) => visit(node.source),
      'CallExpression[callee.name="require"]': (node) => visit(node.arguments[0]),
    };
  };
  return { create };
}

const rules = {
  imports: importRule((file, source) => problemOfImport(pathOf(file), source)),
  circles: importRule((file, source, seen) => {
    const chain = chainTo(file, fileOf(file, source), seen);
    return chain && `This import is part of a circle: ${chain.map(pathOf).join(' -> ')}.`;
  }),
  sql: {
    create(context) {
      const check = (node, text) => {
        if (SQL.test(text)) context.report({ node, message: 'SQL belongs in a store, in libs/database.' });
      };
      if (MAY_HAVE_SQL.test(pathOf(context.filename))) return {};
      return {
        Literal: (node) => check(node, node.raw),
        TemplateLiteral: (node) => check(node, node.quasis.map(({ value }) => value.raw).join('x')),
      };
    },
  },
};

/** The part of the ESLint configuration that holds the product's boundaries. Tests and tools may cross them. */
const boundaries = {
  files: ['{apps,libs}/**/*.{ts,tsx}'],
  ignores: ['**/*.spec.ts'],
  plugins: { boundaries: { rules } },
  rules: Object.fromEntries(Object.keys(rules).map((rule) => [`boundaries/${rule}`, 'error'])),
};

module.exports = { boundaries, LIBRARIES };
