/** Seconds taken by the first call and by the best of several, with the last result. */
export async function timeCalls(call, budgetSeconds = 2, leastCalls = 3) {
  const seconds = [];
  let result;
  for (let spent = 0; seconds.length < leastCalls || (spent < budgetSeconds && seconds.length < 2000); ) {
    const before = performance.now();
    result = await call();
    seconds.push((performance.now() - before) / 1000);
    spent += seconds.at(-1);
  }
  return { first: seconds[0], best: Math.min(...seconds), result };
}
