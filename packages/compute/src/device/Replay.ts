import { Predicate } from "effect"
import type { Device } from "./Device.ts"
import type { Command } from "./CommandEncoder.ts"

interface Capture {
  readonly inputs: ReadonlyArray<unknown>
  readonly commands: ReadonlyArray<Command>
  /** What the work took from the pool, and gave back. */
  readonly scratch: ReadonlySet<GPUBuffer>
}

/** Arrays and records count by what they hold, and all else, such as a buffer, by identity. */
const leavesOf = (value: unknown, leaves: Array<unknown> = []): Array<unknown> => {
  if (Array.isArray(value)) leaves.push(value.length)
  else if (!Predicate.isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) {
    leaves.push(value)
    return leaves
  }
  for (const part of Object.values(value)) leavesOf(part, leaves)
  return leaves
}

/**
 * Work that comes again and again, such as a round of decoding. Its commands are prepared once, and from then on only
 * encoded. The pool hands out its buffers in the same order for the same work, so equal inputs are the usual case.
 */
export class Replay {
  readonly #device: Device
  #last: Capture | undefined

  constructor(device: Device) {
    this.#device = device
  }

  /**
   * `inputs` must hold everything that `work`'s commands depend on, though not what the tensors contain. It leaves its
   * results in those tensors, and neither uploads nor reads back.
   */
  async run(inputs: unknown, work: () => Promise<void>): Promise<void> {
    const { pool, precision, encoder, textures } = this.#device
    const leaves = leavesOf([inputs, precision, textures.version])
    const last = this.#last
    const isSame = last?.inputs.length === leaves.length && leaves.every((leaf, at) => leaf === last.inputs[at])
    if (isSame && pool.areFree(last.scratch)) return last.commands.forEach((command) => command())

    const capture = { inputs: leaves, commands: (encoder.captured = []), scratch: (pool.taken = new Set()) }
    try {
      await work()
      this.#last = capture
    } finally {
      encoder.captured = pool.taken = undefined
    }
  }
}
