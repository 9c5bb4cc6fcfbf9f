/** A caveat that leaves the result right. */
export interface Note {
  /** Stable and in kebab case, such as `"rows-dropped"`. */
  readonly code: string;
  readonly message: string;
}
