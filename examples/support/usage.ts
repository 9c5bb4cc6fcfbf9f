/** A mistake of the user's, to be shown without a stack. */
export class UsageError extends Error {}
