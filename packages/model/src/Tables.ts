import { type Arena, type Device, sliceRows, type Tensor } from "@effect-grpo/compute/internal"

/** Named tables of the given widths, in which a slot is the same row of each. A new row is zero. */
export class Tables implements Disposable {
  readonly #device: Device
  readonly #widths: ReadonlyMap<string, number>
  readonly #tables = new Map<string, { readonly arena: Arena; readonly table: Tensor }>()
  #rows: number

  constructor(device: Device, widths: ReadonlyMap<string, number>, rows: number) {
    this.#device = device
    this.#widths = widths
    this.#rows = rows
  }

  get rows(): number {
    return this.#rows
  }

  /** Each table moves when it is next asked for, so only one is ever held twice. */
  grow(rows: number): void {
    this.#rows = Math.max(this.#rows, rows)
  }

  get(name: string): Tensor {
    const current = this.#tables.get(name)
    if (current?.table.rows === this.#rows) return current.table
    const arena = this.#device.arena()
    const table = arena.zeros(this.#rows, this.#widths.get(name)!)
    if (current) {
      this.#device.copy(current.table, table)
      current.arena.release()
      this.#device.pool.destroy(current.table.buffer)
    }
    this.#tables.set(name, { arena, table })
    return table
  }

  clear(first: number, rows: number): void {
    for (const { table } of this.#tables.values()) this.#device.clear(sliceRows(table, first, rows))
  }

  [Symbol.dispose](): void {
    for (const { arena } of this.#tables.values()) arena.release()
    this.#tables.clear()
  }
}
