/** A caveat that leaves the result right. */
export interface Note {
  /** Stable and in kebab case, such as `"rows-dropped"`. */
  readonly code: string;
  /** It never holds a student's id, so it can be shown to anyone. */
  readonly message: string;
  /** The ids of the students that it is about, if any. */
  readonly students?: readonly string[];
}
