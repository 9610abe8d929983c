/** Loaded into each replica before its own code. Each SIGUSR2 sets that process's clock back a minute, or right again. */
let shift = 0;
const RealDate = Date;
const now = () => RealDate.now() + shift;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, values: unknown[], subclass) =>
    Reflect.construct(target, values.length > 0 ? values : [now()], subclass) as object,
  get: (target, name) => (name === 'now' ? now : (Reflect.get(target, name) as unknown)),
});
process.on('SIGUSR2', () => (shift = shift ? 0 : -60_000));
