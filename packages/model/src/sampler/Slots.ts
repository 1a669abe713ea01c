import type { Device } from "@effect-grpo/compute/internal"
import { Tables } from "../Tables.ts"

/** Tables whose rows are handed out one by one. They grow with demand, and past `expected` only row by row. */
export class Slots {
  readonly tables: Tables
  readonly #expected: number
  readonly #free: Array<number> = []
  #made = 0

  constructor(device: Device, widths: ReadonlyMap<string, number>, expected: number) {
    this.tables = new Tables(device, widths, 0)
    this.#expected = expected
  }

  get used(): number {
    return this.#made - this.#free.length
  }

  take(): number {
    const slot = this.#free.pop() ?? this.#made++
    if (slot >= this.tables.rows) this.tables.grow(Math.max(slot + 1, Math.min(this.#expected, Math.ceil(1.25 * slot))))
    return slot
  }

  give(slot: number): void {
    this.#free.push(slot)
  }
}
