import { type Arena, ceilDiv, type Factors, fillUniform, type Lora, type Tensor } from "@effect-grpo/compute/internal"
import type { Projection } from "../checkpoint/Manifest.ts"

export interface AdapterShape {
  readonly r: number
  readonly alpha: number
  /** As peft's `target_modules` would name the projections. */
  readonly targets: ReadonlyArray<string>
  readonly projections: ReadonlyArray<Projection>
}

const flatCols = 1024
/** In values: every device can bind at a multiple of 256 bytes. */
const alignment = 64

/** Every LoRA factor in one flat tensor, so that gradients and the optimiser's state are single tensors too. */
export class Adapter {
  readonly shape: AdapterShape
  readonly values: Tensor
  /** Rises with every change to the values. Whatever was computed under an earlier version is stale. */
  version = 0

  readonly #places = new Map<string, Readonly<Record<keyof Factors, Omit<Tensor, "buffer">>>>()

  /** All zeros. The gaps between factors stay so, since they never get a gradient. */
  constructor(arena: Arena, shape: AdapterShape) {
    let end = 0
    const place = (rows: number, cols: number): Omit<Tensor, "buffer"> => {
      const offset = 4 * end
      end += ceilDiv(rows * cols, alignment) * alignment
      return { offset, rows, cols }
    }
    for (const { inputs, name, outputs } of shape.projections) {
      this.#places.set(name, { a: place(shape.r, inputs), b: place(outputs, shape.r) })
    }
    this.shape = shape
    this.values = arena.zeros(ceilDiv(end, flatCols), flatCols)
  }

  /** A projection's factors within `flat`, which is `values` or a tensor of its shape. */
  factors({ buffer }: Tensor, name: string): Factors {
    const { a, b } = this.#places.get(name)!
    return { a: { ...a, buffer }, b: { ...b, buffer } }
  }

  lora(name: string, flat = this.values): Lora | undefined {
    const { alpha, r } = this.shape
    return this.#places.has(name) ? { ...this.factors(flat, name), scale: alpha / r } : undefined
  }

  /** As peft starts one: A is uniform in ±1/√inputs, and B stays zero. */
  initialise({ device }: Arena, seed: number): void {
    this.shape.projections.forEach(({ inputs, name }, index) =>
      fillUniform(device, this.factors(this.values, name).a, 1 / Math.sqrt(inputs), seed, index)
    )
  }
}
