import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { VERSION } from '@postern/runtime';

/** Serves /openapi.json and /docs for the calls that this process has. */
export function serveOpenApi(app: INestApplication): void {
  const about = new DocumentBuilder()
    .setTitle('Postern')
    .setDescription('Email and platform events in, signed webhooks out.')
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', bearerFormat: 'API key' })
    .build();
  const operationIdFactory = (controller: string, method: string) =>
    `${controller.replace(/Controller$/, '')}_${method}`;
  SwaggerModule.setup('docs', app, () => SwaggerModule.createDocument(app, about, { operationIdFactory }), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Postern API',
    // The default would send the document's address to another site.
    swaggerOptions: { validatorUrl: null },
  });
}
