import { ceilDiv } from "../Tensor.ts"
import type { CommandEncoder } from "./CommandEncoder.ts"
import { tooLarge } from "./plan.ts"
import { mostTextureBytes, textureShift } from "./TextureCopies.ts"
import { Usage } from "./usage.ts"

interface Owner {
  readonly gpu: GPUDevice
  readonly encoder: CommandEncoder
}

const width = 2 ** textureShift

/** A table that lives only in a texture, so that a kernel can read it again and again without a copy. */
export class TextureTable implements Disposable {
  readonly cols: number
  rows = 0

  readonly #device: Owner
  #storage: { readonly texture: GPUTexture; readonly view: GPUTextureView } | undefined

  /** `cols` is a multiple of four. */
  constructor(device: Owner, cols: number) {
    this.#device = device
    this.cols = cols
  }

  get view(): GPUTextureView {
    return this.#storage!.view
  }

  /** A new row holds anything until it is written. */
  grow(rows: number): void {
    const bytes = 4 * rows * this.cols
    if (bytes > mostTextureBytes) throw tooLarge(`A table of ${rows} × ${this.cols}`, bytes, mostTextureBytes)
    this.rows = Math.max(this.rows, rows)
    const height = Math.max(1, ceilDiv(bytes, 16 * width))
    const old = this.#storage?.texture
    if (old && old.height >= height) return
    const { gpu, encoder } = this.#device
    const texture = gpu.createTexture({ size: [width, height], format: "rgba32uint", usage: Usage.table })
    if (old)
      encoder.transfer((commands) => commands.copyTextureToTexture({ texture: old }, { texture }, [width, old.height]))
    this[Symbol.dispose]()
    this.#storage = { texture, view: texture.createView() }
  }

  [Symbol.dispose](): void {
    this.#device.encoder.submit()
    this.#storage?.texture.destroy()
    this.#storage = undefined
  }
}
