/** The longest that one request may take. An engine that overruns it gets no more, so a run cannot stall. */
export const LIMIT_SECONDS = Number(process.env.ENGINES_LIMIT_SECONDS ?? 240);

export const overrunError = (engine) =>
  new Error(`A request to ${engine} took over ${LIMIT_SECONDS} s, so its remaining tests fail too.`);
