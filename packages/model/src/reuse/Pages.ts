/** The cached results, as tables to which rows are only ever added. They grow by pages, so that nothing is moved. */
import type { Arena, Device } from "@effect-grpo/compute/internal"
import { Number, Record } from "effect"
import type { Results } from "../blocks/Block.ts"
import type { Manifest } from "../checkpoint/Manifest.ts"

type Declared = Manifest["cacheable"]

/** What a row takes in the tables that are expendable, or in the others. */
export const cacheableBytes = (declared: Declared, expendable: boolean): number =>
  4 *
  Number.sumAll(
    [...declared.values()].flatMap((own) => (own.expendable === expendable ? Object.values(own.widths) : []))
  )

export class Page {
  readonly rows: number
  used = 0
  /** By name. A new map takes its place when tables are given up. */
  tables: ReadonlyMap<string, Results>
  /** It has the expendable tables too. */
  isWhole: boolean

  readonly #declared: Declared
  readonly #arena: Arena
  readonly #expendable: Arena

  constructor(device: Device, declared: Declared, rows: number, isWhole: boolean) {
    this.rows = rows
    this.isWhole = isWhole
    this.#declared = declared
    this.#arena = device.arena()
    this.#expendable = this.#arena.child()
    const own = [...declared].filter(([, { expendable }]) => isWhole || !expendable)
    this.tables = new Map(
      own.map(([name, { expendable, widths }]) => [
        name,
        Record.map(widths, (cols) => (expendable ? this.#expendable : this.#arena).empty(rows, cols))
      ])
    )
  }

  get isHeld(): boolean {
    return this.tables.size > 0
  }

  dropExpendable(): void {
    this.#expendable.release()
    this.tables = new Map([...this.tables].filter(([name]) => !this.#declared.get(name)!.expendable))
    this.isWhole = false
  }

  release(): void {
    this.#arena.release()
    this.tables = new Map()
  }
}

export interface Place {
  readonly page: Page
  readonly row: number
}

/** Rows from `row` on that were set aside for a batch. They may be fewer than it asked for. */
export interface Claim extends Place {
  readonly rows: number
}

export interface PageRows {
  readonly least: number
  /** Each table must fit one binding. */
  readonly most: number
}

export class Pages {
  readonly #device: Device
  readonly #declared: Declared
  readonly #pageRows: PageRows
  /** What a row takes without the expendable tables, and with them. */
  readonly #rowBytes: Readonly<Record<"lean" | "whole", number>>
  #pages: Array<Page> = []

  constructor(device: Device, declared: Declared, pageRows: PageRows) {
    this.#device = device
    this.#declared = declared
    this.#pageRows = pageRows
    const lean = cacheableBytes(declared, false)
    this.#rowBytes = { lean, whole: lean + cacheableBytes(declared, true) }
  }

  /** Of all the pages, whether or not their rows are used. */
  get bytes(): number {
    return Number.sumAll(this.#pages.map(({ isWhole, rows }) => rows * this.#rowBytes[isWhole ? "whole" : "lean"]))
  }

  /** A batch's rows go into one page. All of them stay within `limit` bytes. */
  claim(count: number, limit: number): Claim | undefined {
    const room = ({ rows, used }: Page): number => rows - used
    const page = this.#pages.find((page) => room(page) >= count) ?? this.#add(count, limit) ?? this.#pages.find(room)
    if (page === undefined) return undefined
    const claim = { page, row: page.used, rows: Math.min(count, room(page)) }
    page.used += claim.rows
    return claim
  }

  /** Gives up expendable tables, and then the newest pages. */
  trim(limit: number): void {
    this.#dropExpendable(limit)
    while (this.#pages.length > 0 && this.bytes > limit) this.#pages.pop()!.release()
  }

  clear(): void {
    this.trim(-1)
  }

  /** The smallest pages go first, so that little more is lost than must be. */
  #dropExpendable(limit: number): void {
    for (const page of this.#pages.toSorted((a, b) => a.rows - b.rows)) {
      if (page.isWhole && this.bytes > limit) page.dropExpendable()
    }
  }

  /** A page is whole while there is room for that. After that it is worth more to have every token than every table. */
  #add(wanted: number, limit: number): Page | undefined {
    const { least, most } = this.#pageRows
    const usual = Math.max(wanted, least, Math.ceil(Number.sumAll(this.#pages.map(({ rows }) => rows)) / 4))
    const fitting = (rowBytes: number): number => Math.min(usual, most, Math.floor((limit - this.bytes) / rowBytes))
    const enough = Math.min(most, Math.max(wanted, least / 4))
    const isWhole = this.#pages.every((page) => page.isWhole) && fitting(this.#rowBytes.whole) >= enough
    if (!isWhole) this.#dropExpendable(limit - enough * this.#rowBytes.lean)
    const rows = fitting(this.#rowBytes[isWhole ? "whole" : "lean"])
    if (rows < 1) return undefined
    this.#pages.push(new Page(this.#device, this.#declared, rows, isWhole))
    return this.#pages.at(-1)
  }
}
