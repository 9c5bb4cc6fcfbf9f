// Repeatable random numbers for the examples' made-up data (the generator of Park and Miller).
let state = 1;

export function uniform(): number {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

export const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
