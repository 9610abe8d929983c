import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

const services = ['ingest', 'router', 'dispatcher', 'retry-scheduler', 'projector', 'admin'];
const otherApps = {
  regex: `^(\\.\\./)+(apps/)?(${services.join('|')})/src`,
  message: 'Apps never import each other. Move what they share to libs/.',
};
const kafkajs = { regex: '^kafkajs', message: 'Only libs/kafka imports kafkajs.' };
const io = { regex: '^(@postern/|@nestjs/|node:(?!crypto|url))', message: 'libs/domain is pure: it imports no I/O.' };
const forbid = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });

export default defineConfig(
  { ignores: ['dist', '.postern', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['{apps,libs,examples,tools}/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      ...forbid(otherApps, kafkajs),
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      // Entities are classes for their decorators' sake, and plain data otherwise.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  { files: ['apps/standalone/**'], rules: forbid(kafkajs) },
  {
    files: ['apps/console/src/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    plugins: { 'react-hooks': hooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: 'Identifier[name=/^(inner|outer)HTML$/], JSXIdentifier[name=/^(dangerouslySetInnerHTML|srcDoc)$/]',
          message: "Users' text stays text. Mail HTML goes through MailFrame.",
        },
      ],
    },
  },
  { files: ['libs/kafka/**', 'tools/bench/**'], rules: forbid(otherApps) },
  { files: ['libs/domain/**'], ignores: ['**/*.spec.ts'], rules: forbid(otherApps, kafkajs, io) },
  {
    files: ['**/*.spec.ts', 'test/**/*.ts'],
    extends: [ts.configs.recommended],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
);
