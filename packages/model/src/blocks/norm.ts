import { reshape, rmsNorm, rmsNormBackward } from "@effect-grpo/compute/internal"
import type { Manifest } from "../checkpoint/Manifest.ts"
import type { Block } from "./Block.ts"

export interface NormOptions {
  readonly epsilon: number
  /** It multiplies by 1 + weight. */
  readonly zeroCentred?: boolean | undefined
}

/** RMSNorm over each run of `size` values: a whole row, or one head of it. */
export const norm = (manifest: Manifest, name: string, size: number, { epsilon, zeroCentred }: NormOptions): Block => {
  const weight = manifest.vector(`${name}.weight`, [size], zeroCentred)
  return ({ arena }, x) => {
    const runs = reshape(x, size)
    return {
      y: reshape(rmsNorm(arena, runs, weight(), epsilon), x.cols),
      backward: (_, dy, into) =>
        reshape(rmsNormBackward(arena, runs, weight(), epsilon, reshape(dy, size), into && reshape(into, size)), x.cols)
    }
  }
}
