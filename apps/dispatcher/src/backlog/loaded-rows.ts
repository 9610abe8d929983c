import Denque from 'denque';
import type { MemoryAccount } from '../scheduling/memory-limit';
import type { BacklogDelivery } from './backlog-delivery';
import { KeyTurns } from './key-turns';
import { ROW_BYTES } from './successors';

/** One webhook's rows that are in memory and may be sent. A row whose key has another under way joins them later. */
export class LoadedRows {
  /** Of their bodies. */
  bytes = 0;
  private readonly ready = new Denque<BacklogDelivery>();
  private readonly keyTurns = new KeyTurns<BacklogDelivery>();

  constructor(private readonly memory: MemoryAccount) {}

  get length(): number {
    return this.ready.length;
  }

  peek(): BacklogDelivery | undefined {
    return this.ready.peekFront();
  }

  add(delivery: BacklogDelivery): void {
    if (this.keyTurns.start(delivery)) this.push(delivery);
  }

  /** Lets the next row of the delivery's key go. */
  endTurn(delivery: BacklogDelivery): void {
    const next = this.keyTurns.end(delivery);
    if (next) this.push(next);
  }

  shift(): void {
    const first = this.ready.shift();
    if (first) this.count(first, -1);
  }

  unshift(delivery: BacklogDelivery): void {
    this.ready.unshift(delivery);
    this.count(delivery, 1);
  }

  clear(): void {
    while (!this.ready.isEmpty()) this.shift();
    this.keyTurns.clear();
  }

  private push(delivery: BacklogDelivery): void {
    this.ready.push(delivery);
    this.count(delivery, 1);
  }

  private count({ item: { body } }: BacklogDelivery, sign: 1 | -1): void {
    this.bytes += sign * body.length;
    this.memory.add(sign * (body.length + ROW_BYTES));
  }
}
