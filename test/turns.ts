/** Counts the turns of the event loop until it is stopped. */
export function countTurns() {
  let immediate;
  const turns = { count: 0, stop: () => clearImmediate(immediate) };
  const next = () => {
    turns.count++;
    immediate = setImmediate(next);
  };
  next();
  return turns;
}
