import type { Arena, AttentionLayout, Factors, KeyTable, Lora, Scan, Tensor } from "@effect-grpo/compute/internal"

/** Tensors with a row for each row of a batch. */
export type Results = Readonly<Record<string, Tensor>>

/**
 * Gives `compute(inputs)`, for an operation that is costly enough to be recorded under a name. `compute` may be given only
 * some of the rows, with their own layout, or not be called at all.
 */
export type Reuse = <X extends Results, R extends Results>(
  pass: Pick<Pass, "arena" | "layout">,
  name: string,
  inputs: X,
  compute: (inputs: X, layout: AttentionLayout) => R
) => R

export const computeAll: Reuse = ({ layout }, _, inputs, compute) => compute(inputs, layout)

/** What a batch knows of the tokens before it, and leaves for those after it. */
export interface Memory {
  /** Takes this batch's rows of a named table, such as a layer's keys. Gives the table, which paths index. */
  readonly remember: (name: string, rows: Tensor) => KeyTable
  /** A named table of recurrent states, which runs index. */
  readonly states: (name: string) => Tensor
  readonly reuse: Reuse
}

/** One batch of tokens on its way through the model. Prefill, decode and training differ only in this. */
export interface Pass extends Memory {
  readonly arena: Arena
  readonly layout: AttentionLayout
  readonly scan: Scan
  readonly rotary: Tensor
  /** A projection's adapter, if it has one. */
  readonly lora: (name: string) => Lora | undefined
}

/** What only the backward pass needs. Later batches have already been through it. */
export interface Backward {
  readonly viewers: Tensor
  /** Where an adapted projection's gradient is summed. */
  readonly gradient: (name: string) => Factors
  /** Where the gradient of a remembered table is summed. */
  readonly dRemembered: (name: string) => Tensor
  /** A copy of this batch's rows of such a table. */
  readonly ownRows: (arena: Arena, table: Tensor) => Tensor
  readonly dStates: (name: string) => Tensor
}

export interface Step {
  readonly y: Tensor
  /** Gives dx, added to `into` if there is one. A block writes `into` only after its last read of `dy`. */
  readonly backward: (context: Backward, dy: Tensor, into?: Tensor) => Tensor
}

/** A function of activations that knows its own derivative. */
export type Block = (pass: Pass, x: Tensor) => Step

/** A block that ends in a projection, which adds `plus` as it stores its result. Its derivative is by `x` alone. */
export type Adding = (pass: Pass, x: Tensor, plus?: Tensor) => Step
