import { type Activation, type Arena, rmsNorm, rmsNormBackward, type Tensor } from "@effect-grpo/compute/internal"
import type { Manifest, VectorOptions } from "../checkpoint/Manifest.ts"

export interface NormOptions extends VectorOptions {
  readonly epsilon: number
}

export interface Norm {
  readonly of: (x: Tensor) => Activation
  /** Gives dx, added to `into` if there is one. */
  readonly backward: (arena: Arena, x: Tensor, dy: Tensor, into?: Tensor) => Tensor
}

/** RMSNorm over each row. */
export const norm = (
  manifest: Manifest,
  name: string,
  size: number,
  { epsilon, ...options }: NormOptions,
  tensor = "weight"
): Norm => {
  const weight = manifest.vector(`${name}.${tensor}`, [size], options)
  return {
    of: (x) => rmsNorm(x, weight(), epsilon),
    backward: (arena, x, dy, into) => rmsNormBackward(arena, x, weight(), epsilon, dy, into)
  }
}
