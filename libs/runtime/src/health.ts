import { Injectable } from '@nestjs/common';

/** The parts that a service needs in order to do its job. */
@Injectable()
export class Health {
  private readonly checks = new Map<string, () => boolean>();

  watch(part: string, isUp: () => boolean): void {
    this.checks.set(part, isUp);
  }

  get parts(): [part: string, isUp: boolean][] {
    return [...this.checks].map(([part, isUp]) => [part, isUp()]);
  }

  /** The parts that are down. */
  get failing(): string[] {
    return this.parts.filter(([, isUp]) => !isUp).map(([part]) => part);
  }
}
