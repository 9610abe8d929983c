import type { INestApplication, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { bootstrap, type Settings, VERSION } from '@postern/runtime';
import { withReferences } from './components';
import { createHttpServer } from './http-server';
import { OperationsModule } from './operations.controller';

function documentOf(app: INestApplication): OpenAPIObject {
  const about = new DocumentBuilder()
    .setTitle('Postern')
    .setDescription('Email and platform events in, signed webhooks out.')
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', bearerFormat: 'API key' })
    .build();
  const operationIdFactory = (controller: string, method: string) =>
    `${controller.replace(/Controller$/, '')}_${method}`;
  const document = SwaggerModule.createDocument(app, about, { operationIdFactory, autoTagControllers: false });
  const found: Record<string, object> = {};
  const paths = withReferences(document.paths, found);
  const schemas = Object.fromEntries(Object.entries(found).sort(([a], [b]) => (a < b ? -1 : 1)));
  return { ...document, paths, components: { ...document.components, schemas } };
}

/** Serves /openapi.json and /docs for the calls that this process has. */
export function serveOpenApi(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => documentOf(app), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Postern API',
    // The default would send the document's address to another site.
    swaggerOptions: { validatorUrl: null },
  });
}

/** The document that this module would serve. Nest's preview mode constructs no provider, so nothing connects. */
export async function describeApi(module: Type, settings: Settings): Promise<OpenAPIObject> {
  const app = await bootstrap(settings, { imports: [OperationsModule, module] }, (root, options) =>
    NestFactory.create(root, createHttpServer(1), { ...options, preview: true }),
  );
  return documentOf(app);
}
