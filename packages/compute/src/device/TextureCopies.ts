import { ceilDiv, type Tensor } from "../Tensor.ts"
import type { CommandEncoder } from "./CommandEncoder.ts"
import { Usage } from "./usage.ts"

/** log₂ of a texture's width. Its texels are a tensor's values in order, four to each. */
export const textureShift = 11

const width = 2 ** textureShift

/** What fits the smallest texture that WebGPU guarantees. */
export const mostTextureBytes = 16 * width * 8192

interface Slot {
  readonly texture: GPUTexture
  readonly view: GPUTextureView
}

/** Copies of tensors in textures, for kernels that read them there. Commands run in order, so a few serve them all. */
export class TextureCopies {
  /** Rises whenever a texture is replaced. */
  version = 0

  readonly #device: GPUDevice
  readonly #encoder: CommandEncoder
  readonly #slots: Array<Slot> = []

  constructor(device: GPUDevice, encoder: CommandEncoder) {
    this.#device = device
    this.#encoder = encoder
  }

  /** The copy lasts until the next one into the same `slot`. The tensor's width is a multiple of four. */
  copy(slot: number, { buffer, cols, offset, rows }: Tensor): GPUTextureView {
    const texels = (rows * cols) / 4
    const { texture, view } = this.#atLeast(slot, Math.max(1, ceilDiv(texels, width)))
    const [lines, rest] = [Math.floor(texels / width), texels % width]
    this.#encoder.transfer((commands) => {
      if (lines > 0)
        commands.copyBufferToTexture({ buffer, offset, bytesPerRow: 16 * width }, { texture }, [width, lines])
      const last = { buffer, offset: offset + 16 * width * lines }
      if (rest > 0) commands.copyBufferToTexture(last, { texture, origin: [0, lines] }, [rest])
    })
    return view
  }

  #atLeast(slot: number, height: number): Slot {
    const current = this.#slots[slot]
    if (current && current.texture.height >= height) return current
    this.#encoder.submit()
    current?.texture.destroy()
    this.version++
    const size = [width, 2 ** Math.ceil(Math.log2(height))]
    const texture = this.#device.createTexture({ size, format: "rgba32uint", usage: Usage.texture })
    return (this.#slots[slot] = { texture, view: texture.createView() })
  }
}
