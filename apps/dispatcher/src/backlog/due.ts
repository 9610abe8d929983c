/** When something is to be done. A number is a time by `Date.now()`. */
export type Due = 'now' | 'never' | number;

export const isDue = (due: Due, now: number): boolean => due === 'now' || (due !== 'never' && due <= now);

export const earlier = (a: Due, b: Due): Due => (b === 'never' || (b !== 'now' && isDue(a, b)) ? a : b);
