/** Gemma 4 gives each layer an input of its own, which depends only on the token. Nothing in it is trained. */
import {
  activate,
  add,
  type Arena,
  columns,
  embedding,
  gatedInput,
  gatedInputBackward,
  matmul,
  reshape,
  type Tensor,
  unchanged
} from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Block } from "./Block.ts"
import { normed } from "./compose.ts"
import { linear } from "./linear.ts"
import { norm } from "./norm.ts"

export interface LayerInputOptions {
  readonly hidden: number
  /** Of one layer's input. */
  readonly width: number
  readonly layers: number
  readonly vocabulary: number
  readonly epsilon: number
}

/** (second embedding·√width + norm(projection(x) / √hidden)) / √2, for all the layers side by side. */
export const layerInputs = (
  manifest: Manifest,
  { epsilon, hidden, layers, vocabulary, width }: LayerInputOptions
): ((arena: Arena, tokens: Tensor, x: Tensor) => Tensor) => {
  const embeddings = manifest.matrix("model.embed_tokens_per_layer.weight", vocabulary, layers * width)
  const projection = manifest.matrix("model.per_layer_model_projection.weight", layers * width, hidden)
  // A factor before a norm matters only through its epsilon.
  const { of } = norm(manifest, "model.per_layer_projection_norm", width, {
    epsilon: epsilon * hidden,
    scale: Math.SQRT1_2
  })
  manifest.layerInputs = layers * width
  manifest.hasRowsOf(layers * width)
  return (arena, tokens, x) => {
    using scratch = arena.device.arena()
    const projected = activate(scratch, of(reshape(matmul(scratch, x, projection()), width)))
    return add(
      arena,
      reshape(projected, layers * width),
      embedding(scratch, tokens, embeddings(), Math.sqrt(width / 2))
    )
  }
}

/** x + norm(projection(gelu(gate(x))·the layer's input)). Its dx takes the place of `dy`. */
export const addLayerInput = (manifest: Manifest, block: string, index: number, options: LayerInputOptions): Block => {
  const { epsilon, hidden, width } = options
  const gateOf = linear(manifest, { block, inputs: hidden, outputs: { per_layer_input_gate: width } })
  const project = normed(
    linear(manifest, { block, inputs: width, outputs: { per_layer_projection: hidden } }),
    norm(manifest, `${block}.post_per_layer_input_norm`, hidden, { epsilon })
  )
  manifest.keeps(width + 2 * hidden)
  manifest.passesThrough(width + 3 * hidden)
  return (pass, x) => {
    const input = columns(pass.layerInputs!, index * width, width)
    const gate = gateOf(pass, unchanged(columns(x)))
    const { backward, y } = project(pass, gatedInput(gate.y, input), x)
    return {
      y,
      backward: (context, dy) => {
        const dGate = gatedInputBackward(pass.arena, gate.y, input, backward(context, dy))
        pass.arena.device.copy(add(pass.arena, dy, gate.backward(context, dGate)), dy)
        return dy
      }
    }
  }
}
