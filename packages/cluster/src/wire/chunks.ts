/** Messages of any size, in numbered pieces. A frame over 16 MiB would make Effect Cluster rerun its handler for ever. */

export const chunkBytes = 4 * 2 ** 20

/** There is always at least one. */
export const countChunks = (bytes: Uint8Array): number => Math.max(1, Math.ceil(bytes.length / chunkBytes))

export const chunkAt = (bytes: Uint8Array, index: number): Uint8Array =>
  bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes)

/** Chunks may come in any order, and more than once. */
export class Assembly {
  readonly #count: number
  readonly #chunks = new Map<number, Uint8Array>()

  constructor(count: number) {
    this.#count = count
  }

  /** Gives the message once it is whole. */
  add(index: number, chunk: Uint8Array): Uint8Array | undefined {
    if (index >= 0 && index < this.#count) this.#chunks.set(index, chunk)
    if (this.#chunks.size < this.#count) return undefined
    return Buffer.concat(Array.from({ length: this.#count }, (_, at) => this.#chunks.get(at)!))
  }
}
