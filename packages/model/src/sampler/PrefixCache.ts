/**
 * What the sampler has computed for its open sequences. They form a trie, so a token that several of them share, after
 * the same tokens, is computed and stored once. Each node has a slot: its row in every table of keys and values.
 * Each bank of those tables has a trie of its own for each adapter, so adapters share the slots and never a node.
 *
 * A recurrent state cannot be wound back, and is too large to keep for every token. Only the nodes that a sequence
 * holds have one.
 */
import { Array as Arr, Number } from "effect"
import { statesPerSequence } from "../memory/footprint.ts"
import type { Network } from "../Network.ts"
import { Bank } from "./Bank.ts"
import { Slots } from "./Slots.ts"

export interface Node {
  readonly token: number
  readonly slot: number
  readonly parent: Node | undefined
  readonly children: Map<number, Node>
  /** Tokens from the root, its own included. */
  readonly depth: number
  /** Sequences whose path runs through here. */
  users: number
  /** The recurrent state after this token, and how many holds there are on it. */
  state: { readonly slot: number; holds: number } | undefined
}

/** A sequence's place in the cache. */
export interface Cursor {
  readonly tokens: ReadonlyArray<number>
  /** No token has been sampled yet. */
  readonly isPrompt: boolean
  /** These two change only while the path is empty. The adapter counts by its identity. */
  bank: number
  adapter: object
  /** The nodes of the tokens that have been computed. */
  readonly path: Array<Node>
  /** Their slots, which every round needs. */
  readonly slots: Array<number>
  /** The last node on the path that has a state. */
  tip: Node | undefined
  /** Earlier nodes whose states it holds for sequences that may come. */
  readonly anchors: Array<Node>
}

export class PrefixCache implements Disposable {
  readonly banks: ReadonlyArray<Bank>
  readonly states: Slots
  readonly isRecurrent: boolean
  readonly #roots = new WeakMap<object, ReadonlyArray<Map<number, Node>>>()

  constructor(network: Network) {
    const { decoder, device, plan } = network
    this.banks = Arr.makeBy(plan.banks, (index) => new Bank(network, index))
    this.states = new Slots(device, decoder.manifest.states, statesPerSequence * plan.cachedSequences)
    this.isRecurrent = decoder.manifest.states.size > 0
  }

  get isEmpty(): boolean {
    return this.banks.every(({ slots }) => slots.used === 0)
  }

  /** The slots that have memory, whether or not they are used. */
  get rows(): number {
    return Number.sumAll(this.banks.map(({ slots }) => slots.tables.rows))
  }

  /** How many of a sequence's tokens the cache lacks. */
  missing(cursor: Pick<Cursor, "adapter" | "bank" | "path" | "tokens">): number {
    const { path, tokens } = cursor
    let [node, length] = [path.at(-1), path.length]
    while (length < tokens.length && (node = this.#childrenOf(cursor, node).get(tokens[length]!))) length++
    return tokens.length - length
  }

  /** Follows the cache as far as it goes. True when that is the whole sequence. */
  follow(cursor: Cursor): boolean {
    const { path, tokens } = cursor
    this.extend(cursor, tokens.length - this.missing(cursor))
    return path.length === tokens.length
  }

  /** Lengthens a path. Whatever the cache did not have, the caller must compute in the next batch. */
  extend(cursor: Cursor, length: number): void {
    const { bank, path, slots, tokens } = cursor
    while (path.length < length) {
      const [parent, token] = [path.at(-1), tokens[path.length]!]
      const siblings = this.#childrenOf(cursor, parent)
      const node = siblings.get(token) ?? {
        token,
        slot: this.banks[bank]!.slots.take(),
        parent,
        children: new Map(),
        depth: path.length + 1,
        users: 0,
        state: undefined
      }
      siblings.set(token, node)
      node.users++
      path.push(node)
      slots.push(node.slot)
    }
  }

  /** Moves the tip to the last state on the path. */
  advanceTip(cursor: Cursor): void {
    const latest = cursor.path.findLast((node) => node.state !== undefined)
    if (latest === cursor.tip) return
    latest!.state!.holds++
    this.letGo(cursor.tip)
    cursor.tip = latest
  }

  /** Keeps the tip's state after the sequence has moved on. */
  anchor({ anchors, tip }: Cursor): void {
    if (tip === undefined || anchors.includes(tip)) return
    tip.state!.holds++
    if (anchors.push(tip) === statesPerSequence) this.letGo(anchors.shift())
  }

  letGo(node: Node | undefined): void {
    if (node === undefined || --node.state!.holds > 0) return
    this.states.give(node.state!.slot)
    node.state = undefined
  }

  /** Empties a path, and frees the slots that no other uses. */
  release(cursor: Cursor): void {
    for (const node of [cursor.tip, ...cursor.anchors.splice(0)]) this.letGo(node)
    cursor.tip = undefined
    cursor.slots.length = 0
    for (const node of cursor.path.splice(0)) {
      if (--node.users > 0) continue
      this.#childrenOf(cursor, node.parent).delete(node.token)
      this.banks[cursor.bank]!.slots.give(node.slot)
    }
  }

  [Symbol.dispose](): void {
    for (const tables of [...this.banks, this.states.tables]) tables[Symbol.dispose]()
  }

  #childrenOf({ adapter, bank }: Pick<Cursor, "adapter" | "bank">, node: Node | undefined): Map<number, Node> {
    if (node) return node.children
    if (!this.#roots.has(adapter))
      this.#roots.set(
        adapter,
        this.banks.map(() => new Map())
      )
    return this.#roots.get(adapter)![bank]!
  }
}
