import type {
  Activation,
  Arena,
  AttentionLayout,
  Extras,
  Factors,
  KeysAndValues,
  Lora,
  Scan,
  Tensor
} from "@effect-grpo/compute/internal"

/** Tensors with a row for each row of a batch. */
export type Results = Readonly<Record<string, Tensor>>

/** How the results that are costly enough to be cached under a name are had: computed, also cached, or read from the cache. */
export interface Reuse {
  /** Most results will come from the activation cache. */
  readonly readsCache: boolean
  /** A product's. `compute` passes its argument on to `matmul`, and may not be called at all. */
  readonly product: (arena: Arena, name: string, compute: (rows: Pick<Extras, "kept" | "only">) => Tensor) => Tensor
  /** Any other. `compute` may be given only some rows of `x`, with their own layouts, or not be called at all. `own` picks the same rows of another tensor. */
  readonly results: <R extends Results>(
    pass: Pick<Pass, "arena" | "layouts">,
    name: string,
    x: Tensor,
    compute: (x: Tensor, layouts: Pass["layouts"], own: (other: Tensor) => Tensor) => R
  ) => R
}

export const computeAll: Reuse = {
  readsCache: false,
  product: (_, __, compute) => compute({}),
  results: ({ layouts }, _, x, compute) => compute(x, layouts, (other) => other)
}

/** What a batch knows of the tokens before it, and leaves for those after it. */
export interface Memory {
  /** [m][1]: where each row's keys and values go. */
  readonly slots: Tensor
  /** The tables of these names, which paths index: a pair for each of the batch's banks. */
  readonly tables: (keys: string, values: string) => ReadonlyArray<KeysAndValues>
  /** A named table of recurrent states, which runs index. */
  readonly states: (name: string) => Tensor
  readonly reuse: Reuse
}

/** One batch of tokens on its way through the model. Prefill, decode and training differ only in this. */
export interface Pass extends Memory {
  readonly arena: Arena
  /** For each kind of attention, one for each bank of the cache that the batch uses. The learner has a single bank. */
  readonly layouts: ReadonlyArray<ReadonlyArray<AttentionLayout>>
  /** For each kind of attention. */
  readonly rotary: ReadonlyArray<Tensor>
  readonly scan: Scan
  /** What the embedding gives each layer, side by side, if anything. */
  readonly layerInputs?: Tensor | undefined
  /** A product's adapter, if it has one. */
  readonly lora: (name: string) => Lora | undefined
  /** No backward pass will use this pass's activations. */
  readonly forwardOnly?: boolean
}

/** What only the backward pass needs. Later batches have already been through it. */
export interface Backward {
  /** For each kind of attention. */
  readonly viewers: ReadonlyArray<Tensor>
  /** Where an adapted product's gradient is summed. */
  readonly gradient: (name: string) => Factors
  /** Where the gradient of a table of keys or values is summed. */
  readonly dTable: (name: string) => Tensor
  readonly dStates: (name: string) => Tensor
}

export interface Step {
  readonly y: Tensor
  /** Gives dx. */
  readonly backward: (context: Backward, dy: Tensor) => Tensor
}

/** A function of activations that knows its own derivative. */
export type Block = (pass: Pass, x: Tensor) => Step

/**
 * A block that begins and ends with a product. The first computes its input `x`, and the last adds `plus` as it stores
 * its result. Its derivative is by `x` alone.
 */
export type Sublayer = (pass: Pass, x: Activation, plus?: Tensor) => Step
