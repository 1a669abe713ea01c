import { type Activation, type Arena, rmsNorm, rmsNormBackward, type Tensor } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"

export interface NormOptions {
  readonly epsilon: number
  /** It multiplies by 1 + weight. */
  readonly zeroCentred?: boolean | undefined
}

export interface Norm {
  readonly of: (x: Tensor) => Activation
  /** Gives dx, added to `into` if there is one. */
  readonly backward: (arena: Arena, x: Tensor, dy: Tensor, into?: Tensor) => Tensor
}

/** RMSNorm over each row. */
export const norm = (manifest: Manifest, name: string, size: number, { epsilon, zeroCentred }: NormOptions): Norm => {
  const weight = manifest.vector(`${name}.weight`, [size], zeroCentred)
  return {
    of: (x) => rmsNorm(x, weight(), epsilon),
    backward: (arena, x, dy, into) => rmsNormBackward(arena, x, weight(), epsilon, dy, into)
  }
}
