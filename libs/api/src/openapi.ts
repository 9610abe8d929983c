import { type INestApplication, Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { VERSION } from '@postern/runtime';
import { createHttpServer } from './http-server';
import { OperationsController } from './operations.controller';

function documentOf(app: INestApplication): OpenAPIObject {
  const about = new DocumentBuilder()
    .setTitle('Postern')
    .setDescription('Email and platform events in, signed webhooks out.')
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', bearerFormat: 'API key' })
    .build();
  const operationIdFactory = (controller: string, method: string) =>
    `${controller.replace(/Controller$/, '')}_${method}`;
  return SwaggerModule.createDocument(app, about, { operationIdFactory });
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

@Module({ controllers: [OperationsController] })
class DescribedModule {}

/** The document that these modules would serve. Nest's preview mode constructs no provider, so nothing connects. */
export async function describeApi(imports: ModuleMetadata['imports']): Promise<OpenAPIObject> {
  const options = { preview: true, logger: false, abortOnError: false } as const;
  return documentOf(await NestFactory.create({ module: DescribedModule, imports }, createHttpServer(1), options));
}
