/**
 * What the sampler has computed for its open sequences. They form a trie, so a token that several of them share, after
 * the same tokens, is computed and stored once. Each node has a slot: its row in every table of state.
 */
import { type Arena, type Device, scatterRows, sliceRows, type Tensor } from "@effect-grpo/compute/internal"

export interface Node {
  readonly token: number
  readonly slot: number
  readonly parent: Node | undefined
  readonly children: Map<number, Node>
  /** Sequences whose path runs through here. */
  users: number
}

const fewestSlots = 256

export class PrefixCache {
  readonly #device: Device
  readonly #roots = new Map<number, Node>()
  readonly #tables = new Map<string, { readonly arena: Arena; readonly table: Tensor }>()
  readonly #freeSlots: Array<number> = []
  #slots = 0

  constructor(device: Device) {
    this.#device = device
  }

  has(path: ReadonlyArray<Node>, token: number): boolean {
    return this.#childrenOf(path.at(-1)).has(token)
  }

  /** Extends a path by one token. If the cache did not have it, the caller must compute it in the next batch. */
  extend(path: Array<Node>, token: number): void {
    const parent = path.at(-1)
    const siblings = this.#childrenOf(parent)
    if (!siblings.has(token)) {
      siblings.set(token, {
        token,
        slot: this.#freeSlots.pop() ?? this.#slots++,
        parent,
        children: new Map(),
        users: 0
      })
    }
    const node = siblings.get(token)!
    node.users++
    path.push(node)
  }

  /** Empties a path, and frees the slots that no other uses. */
  release(path: Array<Node>): void {
    for (const node of path.splice(0)) {
      if (--node.users > 0) continue
      this.#childrenOf(node.parent).delete(node.token)
      this.#freeSlots.push(node.slot)
    }
  }

  /** Stores `rows` at `slots` of the named table, and gives the table. */
  store(name: string, rows: Tensor, slots: Tensor): Tensor {
    const current = this.#tables.get(name)
    if (current === undefined || current.table.rows < this.#slots) {
      const arena = this.#device.arena()
      const table = arena.empty(2 ** Math.ceil(Math.log2(Math.max(fewestSlots, this.#slots))), rows.cols)
      if (current) this.#device.copy(current.table, table)
      current?.arena.release()
      this.#tables.set(name, { arena, table })
    }
    scatterRows(this.#device, rows, slots, this.table(name))
    return this.table(name)
  }

  /** Only the rows that have ever been used, since a binding's size is limited. */
  table(name: string): Tensor {
    return sliceRows(this.#tables.get(name)!.table, 0, this.#slots)
  }

  dispose(): void {
    for (const { arena } of this.#tables.values()) arena.release()
    this.#tables.clear()
  }

  #childrenOf(node: Node | undefined): Map<number, Node> {
    return node?.children ?? this.#roots
  }
}
