import { byteLength, type Tensor } from "../Tensor.ts"
import type { BufferPool } from "./BufferPool.ts"
import { type Limits, tooLarge } from "./plan.ts"

interface Memory {
  readonly limits: Limits
  readonly pool: BufferPool
  readonly clear: (tensor: Tensor) => void
  readonly write: (tensor: Tensor, data: Float32Array | Uint32Array) => void
  readonly copy: (from: Tensor, to: Tensor) => void
}

/** Owns tensors that die together. Operations allocate their results in the arena that they are given. */
export class ArenaOn<Device extends Memory> implements Disposable {
  readonly device: Device
  readonly #children: Array<ArenaOn<Device>> = []
  #buffers: Array<GPUBuffer> = []

  constructor(device: Device) {
    this.device = device
  }

  /** An arena that can be released early, and is released with this one at the latest. */
  child(): ArenaOn<Device> {
    const child = new ArenaOn(this.device)
    this.#children.push(child)
    return child
  }

  /** Its contents are whatever the buffer last held. */
  empty(rows: number, cols: number): Tensor {
    const { limits, pool } = this.device
    const bytes = rows * cols * 4
    if (bytes > limits.bufferBytes) throw tooLarge(`A tensor of ${rows} × ${cols}`, bytes, limits.bufferBytes)
    const buffer = pool.take(bytes)
    this.#buffers.push(buffer)
    return { buffer, offset: 0, rows, cols }
  }

  zeros(rows: number, cols: number): Tensor {
    const tensor = this.empty(rows, cols)
    this.device.clear(tensor)
    return tensor
  }

  upload(data: Float32Array | Uint32Array, cols = 1): Tensor {
    const tensor = this.empty(data.length / cols, cols)
    if (byteLength(tensor) > 0) this.device.write(tensor, data)
    return tensor
  }

  indices(values: ArrayLike<number>, cols = 1): Tensor {
    return this.upload(Uint32Array.from(values), cols)
  }

  clone(tensor: Tensor): Tensor {
    const copy = this.empty(tensor.rows, tensor.cols)
    this.device.copy(tensor, copy)
    return copy
  }

  /** Takes over a tensor that `from` made, so that it outlives the rest. */
  adopt(from: ArenaOn<Device>, tensor: Tensor): Tensor {
    from.#buffers = from.#buffers.filter((buffer) => buffer !== tensor.buffer)
    this.#buffers.push(tensor.buffer)
    return tensor
  }

  /** Gives every tensor back. The arena can be used again. */
  release(): void {
    for (const child of this.#children) child.release()
    for (const buffer of this.#buffers.reverse()) this.device.pool.give(buffer)
    this.#buffers = []
  }

  [Symbol.dispose](): void {
    this.release()
  }
}
