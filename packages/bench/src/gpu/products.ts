/** The matrix products of a Qwen3.5, where projections that share an input are one product. */
import { currentDevice, type MatmulShape, timeMatmul } from "@effect-grpo/compute/internal"
import type { ComputeError, Gpu, Precision } from "@effect-grpo/core"
import { Effect } from "effect"
import type { HybridShape } from "../shapes.ts"

export interface Product extends MatmulShape {
  readonly name: string
}

export const decodeRows = 8

/** As [inputs, outputs]. Attention's queries come with a gate of their own size. */
const weightsOf = (shape: HybridShape): Readonly<Record<string, readonly [number, number]>> => {
  const { head_dim: head, hidden_size: hidden, intermediate_size: inner } = shape
  const keys = shape.linear_num_key_heads * shape.linear_key_head_dim
  const values = shape.linear_num_value_heads * shape.linear_value_head_dim
  return {
    "DeltaNet's inputs": [hidden, 2 * (keys + values + shape.linear_num_value_heads)],
    "q, k and v": [hidden, 2 * (shape.num_attention_heads + shape.num_key_value_heads) * head],
    "gate and up": [hidden, 2 * inner],
    "attention's output": [shape.num_attention_heads * head, hidden],
    down: [inner, hidden],
    head: [hidden, shape.vocab_size]
  }
}

export const productsOf = (shape: HybridShape, trainingRows: number): ReadonlyArray<Product> =>
  [decodeRows, trainingRows].flatMap((rows) =>
    [false, true].flatMap((backward) =>
      Object.entries(weightsOf(shape)).map(([weight, [inputs, outputs]]) => {
        const name = `${weight}, ${rows} × ${inputs} × ${outputs}, ${backward ? "backward" : "forward"}`
        return { name, rows, inputs, outputs, backward }
      })
    )
  )

/** The FLOP/s of each, in a child process. */
export const timeProducts = ({
  precision,
  products
}: {
  readonly precision: Precision
  readonly products: ReadonlyArray<MatmulShape>
}): Effect.Effect<ReadonlyArray<number>, ComputeError, Gpu> =>
  Effect.flatMap(currentDevice, (device) => Effect.forEach(products, (shape) => timeMatmul(device, shape, precision)))
