import { type KeyTable, readsTextureTables, TextureTable, turnsInFours } from "@effect-grpo/compute/internal"
import type { Network } from "../Network.ts"
import { Slots } from "./Slots.ts"

/** The table of each token's last hidden state, from which the next token is drawn. */
export const finalStates = "final"

/** A set of the cache's tables, each of which fits one binding. A sequence lies wholly in one bank. */
export class Bank implements Disposable {
  readonly slots: Slots
  /** Among the slots of all the banks. */
  readonly firstSlot: number
  readonly #textures: ReadonlyMap<string, TextureTable>

  constructor({ decoder: { hidden, manifest }, device, plan }: Network, index: number) {
    this.slots = new Slots(device, new Map([...manifest.tables, [finalStates, hidden]]), plan.bankTokens)
    this.firstSlot = index * plan.bankTokens
    const textures = [...manifest.tables].filter(([name]) => {
      const { frequencies, heads } = manifest.tableKinds.get(name)!
      return readsTextureTables(device, heads) && turnsInFours(heads, frequencies.length)
    })
    this.#textures = new Map(textures.map(([name, cols]) => [name, new TextureTable(device, cols)]))
  }

  /** A table with a row for each slot. */
  table(name: string): KeyTable {
    const texture = this.#textures.get(name)
    texture?.grow(this.slots.tables.rows)
    return texture ?? this.slots.tables.get(name)
  }

  [Symbol.dispose](): void {
    this.slots.tables[Symbol.dispose]()
    for (const table of this.#textures.values()) table[Symbol.dispose]()
  }
}
