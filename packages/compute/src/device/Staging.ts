import { ceilDiv, type Tensor } from "../Tensor.ts"
import type { Recorder } from "./Recorder.ts"
import { Usage } from "./usage.ts"

/** log₂ of a staging texture's width. Its texels are a tensor's values in order, four to each. */
export const stagingShift = 11

const width = 2 ** stagingShift

/** What fits the smallest texture that WebGPU guarantees. */
export const mostStagedBytes = 16 * width * 8192

interface Stage {
  readonly texture: GPUTexture
  readonly view: GPUTextureView
}

/** Copies of tensors in textures, for kernels that read them there. Commands run in order, so a few serve them all. */
export class Staging {
  /** Rises whenever a texture is replaced. */
  version = 0

  readonly #device: GPUDevice
  readonly #recorder: Recorder
  readonly #stages: Array<Stage> = []

  constructor(device: GPUDevice, recorder: Recorder) {
    this.#device = device
    this.#recorder = recorder
  }

  /** The copy lasts until the next one into the same `stage`. The tensor's width is a multiple of four. */
  copy(stage: number, { buffer, cols, offset, rows }: Tensor): GPUTextureView {
    const texels = (rows * cols) / 4
    const { texture, view } = this.#atLeast(stage, Math.max(1, ceilDiv(texels, width)))
    const [lines, rest] = [Math.floor(texels / width), texels % width]
    this.#recorder.transfer((commands) => {
      if (lines > 0)
        commands.copyBufferToTexture({ buffer, offset, bytesPerRow: 16 * width }, { texture }, [width, lines])
      const last = { buffer, offset: offset + 16 * width * lines }
      if (rest > 0) commands.copyBufferToTexture(last, { texture, origin: [0, lines] }, [rest])
    })
    return view
  }

  #atLeast(stage: number, height: number): Stage {
    const current = this.#stages[stage]
    if (current && current.texture.height >= height) return current
    this.#recorder.submit()
    current?.texture.destroy()
    this.version++
    const size = [width, 2 ** Math.ceil(Math.log2(height))]
    const texture = this.#device.createTexture({ size, format: "rgba32uint", usage: Usage.texture })
    return (this.#stages[stage] = { texture, view: texture.createView() })
  }
}
