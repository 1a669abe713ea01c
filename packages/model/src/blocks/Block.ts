import type { Arena, AttentionLayout, Factors, Lora, Tensor } from "@effect-grpo/compute/internal"

/** One batch of tokens on its way through the model. Prefill, decode and training differ only in this. */
export interface Pass {
  readonly arena: Arena
  readonly layout: AttentionLayout
  readonly rotary: Tensor
  /** A projection's adapter, if it has one. */
  readonly lora: (name: string) => Lora | undefined
  /** Takes this batch's rows of a named state, such as a layer's keys. Gives the table that paths index. */
  readonly remember: (name: string, rows: Tensor) => Tensor
}

/** What only the backward pass needs. */
export interface Backward {
  readonly viewers: Tensor
  /** Where an adapted projection's gradient is summed. */
  readonly gradient: (name: string) => Factors
}

export interface Step {
  readonly y: Tensor
  /** Gives dx, added to `into` if there is one. A block writes `into` only after its last read of `dy`. */
  readonly backward: (context: Backward, dy: Tensor, into?: Tensor) => Tensor
}

/** A function of activations that knows its own derivative. */
export type Block = (pass: Pass, x: Tensor) => Step
