import type { INestApplication } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';

/** A listener beside HTTP. A module provides it, so that a service without one loads none of its code. */
export abstract class Microservice {
  abstract serve(app: INestApplication): Promise<void>;
}

export async function serveMicroservice(app: INestApplication): Promise<void> {
  const modules = [...app.get(ModulesContainer).values()];
  if (modules.some((module) => module.hasProvider(Microservice))) await app.get(Microservice).serve(app);
}
