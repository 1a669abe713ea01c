/**
 * Reuses buffers by size. Commands run in the order in which they were recorded, so a buffer can be handed out again
 * as soon as its last use has been recorded. The pool never holds much more than has been in use at one time.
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
  /** While there is one, every buffer that is taken is added to it. */
  taken: Set<GPUBuffer> | undefined

  readonly #device: GPUDevice
  readonly #largest: number
  readonly #submit: () => void
  readonly #bySize = new Map<number, Array<GPUBuffer>>()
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
    this.#bySize.get(size)!.push(buffer)
    this.#free.add(buffer)
    this.#usedBytes -= size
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
    const allowed = Math.max(this.peakBytes, this.#usedBytes + size) + surplusBytes
    this.#heldBytes += size
    for (const stale of this.#free) {
      if (this.#heldBytes <= allowed) break
      this.#submit()
      this.#free.delete(stale)
      this.#bySize.get(stale.size)!.shift()
      this.#heldBytes -= stale.size
      stale.destroy()
    }
    return this.#device.createBuffer({ size, usage: Usage.storage })
  }
}
