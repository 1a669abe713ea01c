import { type Arena, type Device, sliceRows } from "@effect-grpo/compute/internal"
import { Record } from "effect"
import type { Results } from "../blocks/Block.ts"

export interface Place {
  readonly page: number
  readonly row: number
}

interface Page {
  readonly rows: number
  readonly tables: Map<string, Results>
  used: number
}

export interface PageLimits {
  /** Rows in all the pages together, and in any one. */
  readonly rows: number
  readonly pageRows: number
}

/** Rows that were set aside for a batch, and what fills them from its tensors. They may be fewer than it asked for. */
export interface Claim {
  readonly places: ReadonlyArray<Place>
  readonly store: (name: string, results: Results) => void
}

const smallestPage = 256

/** Named tables to which rows are only ever added. They grow by pages, so that nothing is moved or held twice. */
export class Pages {
  /** In all the pages, whether or not they are used. */
  rows = 0

  readonly #device: Device
  readonly #arena: Arena
  readonly #limits: PageLimits
  #pages: Array<Page> = []

  constructor(device: Device, limits: PageLimits) {
    this.#device = device
    this.#arena = device.arena()
    this.#limits = limits
  }

  claim(count: number): Claim {
    const places: Array<Place> = []
    const runs: Array<{ readonly page: Page; readonly from: number; readonly to: number; readonly rows: number }> = []
    for (let page; places.length < count && (page = this.#withRoom(count - places.length));) {
      const rows = Math.min(count - places.length, page.rows - page.used)
      runs.push({ page, from: places.length, to: page.used, rows })
      for (let row = 0; row < rows; row++) places.push({ page: this.#pages.length - 1, row: page.used++ })
    }
    const store: Claim["store"] = (name, results) => {
      for (const { from, page, rows, to } of runs) {
        const tables = page.tables.get(name) ?? Record.map(results, ({ cols }) => this.#arena.empty(page.rows, cols))
        page.tables.set(name, tables)
        for (const [part, source] of Object.entries(results)) {
          this.#device.copy(sliceRows(source, from, rows), sliceRows(tables[part]!, to, rows))
        }
      }
    }
    return { places, store }
  }

  tables(page: number, name: string): Results {
    return this.#pages[page]!.tables.get(name)!
  }

  clear(): void {
    this.#arena.release()
    this.#pages = []
    this.rows = 0
  }

  #withRoom(wanted: number): Page | undefined {
    const last = this.#pages.at(-1)
    if (last && last.used < last.rows) return last
    const size = Math.max(wanted, smallestPage, Math.ceil(this.rows / 3))
    const rows = Math.min(size, this.#limits.pageRows, this.#limits.rows - this.rows)
    if (rows < 1) return undefined
    this.rows += rows
    this.#pages.push({ rows, tables: new Map(), used: 0 })
    return this.#pages.at(-1)
  }
}
