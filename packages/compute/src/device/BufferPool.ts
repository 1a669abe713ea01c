/**
 * Reuses buffers by size. Commands run in the order in which they were recorded, so a buffer can be handed out again
 * as soon as its last use has been recorded.
 */
import { Usage } from "./usage.ts"

/** Sizes go up in steps of 2ⁿ and 1.5 · 2ⁿ. */
const sizeFor = (bytes: number): number => {
  const power = 2 ** Math.ceil(Math.log2(Math.max(bytes, 256)))
  return bytes <= 0.75 * power ? 0.75 * power : power
}

export class BufferPool {
  readonly #device: GPUDevice
  readonly #largest: number
  readonly #free = new Map<number, Array<GPUBuffer>>()
  #recent = new Set<GPUBuffer>()

  constructor(device: GPUDevice, largest: number) {
    this.#device = device
    this.#largest = largest
  }

  take(bytes: number): GPUBuffer {
    const size = sizeFor(bytes) <= this.#largest ? sizeFor(bytes) : bytes
    return (
      this.#free.get(size)?.pop() ??
      this.#free.get(sizeFor(size + 1))?.pop() ??
      this.#device.createBuffer({ size, usage: Usage.storage })
    )
  }

  give(buffer: GPUBuffer): void {
    const size = buffer.size
    if (!this.#free.has(size)) this.#free.set(size, [])
    this.#free.get(size)!.push(buffer)
    this.#recent.add(buffer)
  }

  /** Frees what has lain unused since the last trim. Everything recorded must have been submitted. */
  trim(): void {
    for (const [size, buffers] of this.#free) {
      for (const buffer of buffers) if (!this.#recent.has(buffer)) buffer.destroy()
      this.#free.set(
        size,
        buffers.filter((buffer) => this.#recent.has(buffer))
      )
    }
    this.#recent = new Set()
  }
}
