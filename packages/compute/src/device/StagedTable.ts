import { ceilDiv } from "../Tensor.ts"
import type { Device } from "./Device.ts"
import { tooLarge } from "./plan.ts"
import { mostStagedBytes, stagingShift } from "./Staging.ts"
import { Usage } from "./usage.ts"

const width = 2 ** stagingShift

/** A table that lives only in its staged form, so that a kernel can read it again and again without a copy. */
export class StagedTable implements Disposable {
  readonly cols: number
  rows = 0

  readonly #device: Device
  #stage: { readonly texture: GPUTexture; readonly view: GPUTextureView } | undefined

  /** `cols` is a multiple of four. */
  constructor(device: Device, cols: number) {
    this.#device = device
    this.cols = cols
  }

  get view(): GPUTextureView {
    return this.#stage!.view
  }

  /** A new row holds anything until it is written. */
  grow(rows: number): void {
    const bytes = 4 * rows * this.cols
    if (bytes > mostStagedBytes) throw tooLarge(`A table of ${rows} × ${this.cols}`, bytes, mostStagedBytes)
    this.rows = Math.max(this.rows, rows)
    const height = Math.max(1, ceilDiv(bytes, 16 * width))
    const old = this.#stage?.texture
    if (old && old.height >= height) return
    const { gpu, recorder } = this.#device
    const texture = gpu.createTexture({ size: [width, height], format: "rgba32uint", usage: Usage.table })
    if (old)
      recorder.transfer((commands) => commands.copyTextureToTexture({ texture: old }, { texture }, [width, old.height]))
    this[Symbol.dispose]()
    this.#stage = { texture, view: texture.createView() }
  }

  [Symbol.dispose](): void {
    this.#device.recorder.submit()
    this.#stage?.texture.destroy()
    this.#stage = undefined
  }
}
