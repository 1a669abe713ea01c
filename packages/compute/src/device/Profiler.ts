/** Times kernels by the device's own clock. A device without one reports none. */
import { mapForReading, Usage } from "./usage.ts"

export class Profiler {
  readonly #device: GPUDevice
  readonly #queries: GPUQuerySet | undefined
  readonly #resolved: GPUBuffer
  readonly #seconds = new Map<string, number>()
  readonly #reads = new Set<Promise<unknown>>()
  #names: Array<string> = []

  /** `dispatches` is the most in one submission. */
  constructor(device: GPUDevice, dispatches: number) {
    this.#device = device
    this.#queries = device.features.has("timestamp-query")
      ? device.createQuerySet({ type: "timestamp", count: 2 * dispatches })
      : undefined
    this.#resolved = device.createBuffer({ size: 16 * dispatches, usage: Usage.queries })
  }

  /** For a pass that holds one dispatch. */
  timing(name: string): GPUComputePassDescriptor {
    if (this.#queries === undefined) return {}
    const at = 2 * (this.#names.push(name) - 1)
    return { timestampWrites: { querySet: this.#queries, beginningOfPassWriteIndex: at, endOfPassWriteIndex: at + 1 } }
  }

  /** Ends a submission. The result must be called once it is submitted. */
  resolve(encoder: GPUCommandEncoder): (() => void) | undefined {
    const names = this.#names
    if (this.#queries === undefined || names.length === 0) return undefined
    this.#names = []
    const staging = this.#device.createBuffer({ size: 16 * names.length, usage: Usage.readback })
    encoder.resolveQuerySet(this.#queries, 0, 2 * names.length, this.#resolved, 0)
    encoder.copyBufferToBuffer(this.#resolved, 0, staging, 0, staging.size)
    const read = async (): Promise<void> => {
      await staging.mapAsync(mapForReading)
      const times = new BigInt64Array(staging.getMappedRange())
      names.forEach((name, at) => {
        this.#seconds.set(name, (this.#seconds.get(name) ?? 0) + Number(times[2 * at + 1]! - times[2 * at]!) / 1e9)
      })
      staging.destroy()
    }
    return () => {
      // A lost device is reported by the batch that lost it.
      const reading: Promise<unknown> = Promise.allSettled([read()]).then(() => this.#reads.delete(reading))
      this.#reads.add(reading)
    }
  }

  async seconds(): Promise<Map<string, number>> {
    await Promise.all(this.#reads)
    return this.#seconds
  }
}
