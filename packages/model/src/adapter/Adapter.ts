import {
  type Arena,
  ceilDiv,
  type Factors,
  fillUniform,
  type Lora,
  sliceRows,
  type Tensor
} from "@effect-grpo/compute/internal"
import { Number } from "effect"
import type { Projection } from "../checkpoint/Manifest.ts"

export interface AdapterShape {
  readonly r: number
  readonly alpha: number
  /** As peft's `target_modules` would name the projections. */
  readonly targets: ReadonlyArray<string>
  readonly projections: ReadonlyArray<Projection>
}

type Place = Omit<Tensor, "buffer">
type Places = Readonly<Record<keyof Factors, Place>>

const flatCols = 1024
/** In values: every device can bind at a multiple of 256 bytes. */
const alignment = 64

/** Every LoRA factor in one flat tensor, so that gradients and the optimiser's state are single tensors too. */
export class Adapter {
  readonly shape: AdapterShape
  readonly values: Tensor
  /** Rises with every change to the values. Whatever was computed under an earlier version is stale. */
  version = 0

  readonly #projections = new Map<string, Places>()
  readonly #products = new Map<string, Places & Pick<Lora, "spans">>()

  /** All zeros. The gaps between factors stay so, since they never get a gradient. */
  constructor(arena: Arena, shape: AdapterShape) {
    const { projections, r } = shape
    let end = 0
    const place = (rows: number, cols: number): Place => {
      const offset = 4 * end
      end += ceilDiv(rows * cols, alignment) * alignment
      return { offset, rows, cols }
    }
    // A product's factors are stacked, and each projection's are some of their rows.
    for (const [product, members] of Map.groupBy(projections, ({ product }) => product)) {
      const a = place(r * members.length, members[0]!.inputs)
      const b = place(Number.sumAll(members.map(({ outputs }) => outputs)), r)
      this.#products.set(product, { a, b, spans: members.map(({ first, outputs }) => ({ first, cols: outputs })) })
      let row = 0
      members.forEach(({ name, outputs }, index) => {
        this.#projections.set(name, { a: sliceRows(a, r * index, r), b: sliceRows(b, row, outputs) })
        row += outputs
      })
    }
    this.shape = shape
    this.values = arena.zeros(ceilDiv(end, flatCols), flatCols)
  }

  /** A projection's factors within `flat`, which is `values` or a tensor of its shape. They can be copied, but not bound. */
  factors({ buffer }: Tensor, name: string): Factors {
    const { a, b } = this.#projections.get(name)!
    return { a: { ...a, buffer }, b: { ...b, buffer } }
  }

  /** A product's, if any of its projections is adapted. */
  lora(product: string, { buffer } = this.values): Lora | undefined {
    const own = this.#products.get(product)
    return (
      own && {
        a: { ...own.a, buffer },
        b: { ...own.b, buffer },
        spans: own.spans,
        scale: this.shape.alpha / this.shape.r
      }
    )
  }

  /** As peft starts one: A is uniform in ±1/√inputs, and B stays zero. */
  initialise({ device }: Arena, seed: number): void {
    this.shape.projections.forEach(({ inputs, name }, index) => {
      using scratch = device.arena()
      const a = scratch.empty(this.shape.r, inputs)
      fillUniform(device, a, 1 / Math.sqrt(inputs), seed, index)
      device.copy(a, this.factors(this.values, name).a)
    })
  }
}
