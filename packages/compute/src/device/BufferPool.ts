/**
 * Reuses buffers by size. Commands run in the order in which they were recorded, so a buffer can be handed out again
 * as soon as its last use has been recorded.
 */
import { Usage } from "./usage.ts"

/** Sizes go up in eight steps to each doubling, and in steps of at most 4 MiB. */
const sizeFor = (bytes: number): number => {
  const step = Math.min(2 ** 22, Math.max(256, 2 ** Math.floor(Math.log2(Math.max(1, bytes))) / 8))
  return Math.max(1, Math.ceil(bytes / step)) * step
}

/** A free buffer serves a request that is up to this much smaller. */
const looseness = 1.5
/** How far free buffers may take the pool past the most that has been in use. */
const surplusBytes = 2 ** 26

export class BufferPool {
  /** The most bytes that have been in use at once. */
  peakBytes = 0
  /** Free buffers are kept up to this, so that a step like the last allocates nothing. Without it, few are kept. */
  budgetBytes: number | undefined
  /** While there is one, every buffer that is taken is added to it. */
  taken: Set<GPUBuffer> | undefined

  readonly #device: GPUDevice
  readonly #largest: number
  readonly #submit: () => void
  /** Oldest last, which is taken first. So what a piece of work is given does not depend on the order of earlier ones. */
  readonly #bySize = new Map<number, Array<GPUBuffer>>()
  readonly #numbers = new WeakMap<GPUBuffer, number>()
  #made = 0
  /** Longest unused first. */
  readonly #free = new Set<GPUBuffer>()
  #usedBytes = 0
  #heldBytes = 0

  /** `submit` sends off everything recorded, which must happen before a buffer is destroyed. */
  constructor(device: GPUDevice, largest: number, submit: () => void) {
    this.#device = device
    this.#largest = largest
    this.#submit = submit
  }

  take(bytes: number): GPUBuffer {
    const size = Math.max(bytes, Math.min(sizeFor(bytes), this.#largest))
    const buffer = this.#reuse(size) ?? this.#create(size)
    this.taken?.add(buffer)
    this.#usedBytes += buffer.size
    this.peakBytes = Math.max(this.peakBytes, this.#usedBytes)
    return buffer
  }

  give(buffer: GPUBuffer): void {
    const size = buffer.size
    if (!this.#bySize.has(size)) this.#bySize.set(size, [])
    const [alike, number] = [this.#bySize.get(size)!, this.#numbers.get(buffer)!]
    alike.splice(alike.findLastIndex((other) => this.#numbers.get(other)! > number) + 1, 0, buffer)
    this.#free.add(buffer)
    this.#usedBytes -= size
  }

  /** For a free buffer whose size will not be asked for again. */
  destroy(buffer: GPUBuffer): void {
    const alike = this.#bySize.get(buffer.size)!
    alike.splice(alike.indexOf(buffer), 1)
    this.#free.delete(buffer)
    this.#heldBytes -= buffer.size
    this.#submit()
    buffer.destroy()
  }

  /** None of them is in use, or has been destroyed. */
  areFree(buffers: ReadonlySet<GPUBuffer>): boolean {
    return buffers.isSubsetOf(this.#free)
  }

  #reuse(least: number): GPUBuffer | undefined {
    for (let size = least; size <= looseness * least; size = sizeFor(size + 1)) {
      const buffer = this.#bySize.get(size)?.pop()
      if (buffer && this.#free.delete(buffer)) return buffer
    }
    return undefined
  }

  #create(size: number): GPUBuffer {
    const allowed = this.budgetBytes ?? Math.max(this.peakBytes, this.#usedBytes + size) + surplusBytes
    this.#heldBytes += size
    for (const stale of this.#free) {
      if (this.#heldBytes <= allowed) break
      this.destroy(stale)
    }
    const buffer = this.#device.createBuffer({ size, usage: Usage.storage })
    this.#numbers.set(buffer, this.#made++)
    return buffer
  }
}
