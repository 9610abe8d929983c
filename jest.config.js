const shared = {
  testEnvironment: 'node',
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/.postern'],
  setupFiles: ['<rootDir>/test/system/aws-environment.ts'],
  moduleNameMapper: {
    '^@postern/(.*)$': '<rootDir>/libs/$1/src',
    // `import()` names the compiled file.
    '^(\\./(?:kafka|rabbitmq)/\\w+-client)\\.js$': '$1',
  },
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
        },
      },
    ],
  },
};

module.exports = {
  testTimeout: 120_000,
  // Each file runs its own servers, and mostly waits on them.
  maxWorkers: 3,
  projects: [
    { ...shared, displayName: 'unit', testMatch: ['<rootDir>/{apps,libs,tools,examples}/**/*.spec.ts'] },
    { ...shared, displayName: 'system', testMatch: ['<rootDir>/test/**/*.e2e-spec.ts'] },
  ],
};
