/** What an attention layout is made from. */

export interface Heads {
  readonly queries: number
  readonly keyValues: number
  readonly size: number
  /** A query sees only so many keys, its own included. */
  readonly window?: number | undefined
}

/** Consecutive rows of the batch, which are the last `rows` tokens of one path. */
export interface Branch {
  /** For each position from 0, the row of the key and value tensors that holds its token. */
  readonly path: ReadonlyArray<number>
  readonly rows: number
}
