import type { ExpertWeights, Heads, Tensor, Weight } from "@effect-grpo/compute/internal"
import { Equal, Number } from "effect"
import type { Rotary } from "./rope.ts"

export const embeddingName = "model.embed_tokens.weight"
export const headName = "lm_head.weight"

export interface Projection {
  /** The module's name, without `.weight`. */
  readonly name: string
  readonly inputs: number
  readonly outputs: number
  /** The product that computes it, and its first column there. */
  readonly product: string
  readonly first: number
}

/** Up to four projections of one input. */
export interface Product {
  /** The module that holds them. */
  readonly block: string
  readonly inputs: number
  /** Each one's, by its name in the block. */
  readonly outputs: Readonly<Record<string, number>>
  readonly bias?: boolean
  /** Its result is the first to be left out of an activation cache that is short of memory. */
  readonly expendable?: boolean
  /** It is a router's, which neither LoRA nor quantisation touches. */
  readonly routes?: boolean
}

/** Layers of one kind share a batch's layout of keys, and its rotary table. */
export interface AttentionKind extends Rotary {
  readonly heads: Heads
}

/** What is done to a vector as it is loaded. */
export interface VectorOptions {
  /** It is stored less 1. */
  readonly zeroCentred?: boolean | undefined
  readonly scale?: number | undefined
}

export interface Cacheable {
  /** Of each of its tensors. */
  readonly widths: Readonly<Record<string, number>>
  readonly expendable: boolean
}

/**
 * What an architecture needs from a checkpoint and from the device. Blocks declare it here as they are built, and read
 * their tensors once those are loaded, so settings and memory can be checked before any weights are fetched.
 */
export class Manifest {
  /** In the order of declaration. Those of two dimensions are matrices. */
  readonly shapes = new Map<string, ReadonlyArray<number>>()
  /** What is loaded as one matrix or vector: under the first's name, tensors that follow one another. */
  readonly stacks = new Map<string, Array<string>>()
  /** Vectors that are stored less 1. */
  readonly zeroCentred = new Set<string>()
  readonly scales = new Map<string, number>()
  /** The stacks that hold the same matrices for each of so many experts. */
  readonly expertCounts = new Map<string, number>()
  /** The matrices that are packed, if any are. */
  readonly packable = new Set<string>()
  /** What a checkpoint may hold, although nothing reads it. */
  readonly unread = new Set<string>()
  readonly attentionKinds: Array<AttentionKind> = []
  /** The matrices that LoRA can adapt. */
  readonly projections: Array<Projection> = []
  readonly matrices = new Map<string, Weight>()
  readonly vectors = new Map<string, Tensor>()
  /** The widths of the tables with a row for each token, and of those with a row for each recurrent state. */
  readonly tables = new Map<string, number>()
  readonly states = new Map<string, number>()
  /** Which kind of attention reads each of the first. */
  readonly tableKinds = new Map<string, AttentionKind>()
  /** The values that a token has beside its embedding, and keeps through all the layers. */
  layerInputs = 0
  /** The values that one token leaves behind, over all the layers, for the backward pass. */
  activations = 0
  /** Those of them that the sampler caches. */
  readonly cacheable = new Map<string, Cacheable>()
  /** The most values that one token takes in one layer on the way back, its activations included. */
  working = 0
  /** The most values that one token has in one tensor. */
  widest = 1
  #layer = 0

  matrix(name: string, rows: number, cols: number): () => Weight {
    this.#declare(name, [rows, cols], name)
    return () => this.matrices.get(name)!
  }

  /** A small tensor, which is loaded as one row of f32. */
  vector(name: string, shape: ReadonlyArray<number>, { scale, zeroCentred }: VectorOptions = {}): () => Tensor {
    this.#declare(name, shape, name)
    if (zeroCentred) this.zeroCentred.add(name)
    if (scale) this.scales.set(name, scale)
    return () => this.vectors.get(name)!
  }

  /** A product goes by the name of its first projection. */
  product({ bias = false, block, expendable = false, inputs, outputs, routes }: Product): {
    readonly name: string
    readonly weight: () => Weight
    readonly bias: (() => Tensor) | undefined
  } {
    const product = `${block}.${Object.keys(outputs)[0]}`
    let first = 0
    for (const [member, rows] of Object.entries(outputs)) {
      const name = `${block}.${member}`
      if (!routes) this.projections.push({ name, inputs, outputs: rows, product, first })
      if (!routes) this.packable.add(`${name}.weight`)
      this.#declare(`${name}.weight`, [rows, inputs], `${product}.weight`)
      if (bias) this.#declare(`${name}.bias`, [rows], `${product}.bias`)
      first += rows
    }
    this.caches(product, { y: first }, expendable)
    return {
      name: product,
      weight: () => this.matrices.get(`${product}.weight`)!,
      bias: bias ? () => this.vectors.get(`${product}.bias`)! : undefined
    }
  }

  /** Each expert's projections of one input, which are frozen. */
  experts(count: number, { block, inputs, outputs }: Product): () => ExpertWeights {
    const stack = `${block}.${Object.keys(outputs)[0]}`
    for (let expert = 0; expert < count; expert++) {
      for (const [member, rows] of Object.entries(outputs)) {
        this.#declare(`${block}.${expert}.${member}.weight`, [rows, inputs], stack)
        this.packable.add(`${block}.${expert}.${member}.weight`)
      }
    }
    this.expertCounts.set(stack, count)
    return () => ({ ...this.matrices.get(stack)!, experts: count })
  }

  /** Its place among `attentionKinds`. */
  attention(kind: AttentionKind): number {
    const known = this.attentionKinds.findIndex((other) => Equal.equals(other, kind))
    return known < 0 ? this.attentionKinds.push(kind) - 1 : known
  }

  /** Of keys, or of values. */
  table(name: string, kind: AttentionKind): string {
    this.tables.set(name, kind.heads.keyValues * kind.heads.size)
    this.tableKinds.set(name, kind)
    return name
  }

  state(name: string, cols: number): string {
    this.states.set(name, cols)
    return name
  }

  /** A block declares the results that it makes for each token through `reuse`. A product's are declared already. */
  caches(name: string, widths: Cacheable["widths"], expendable = false): void {
    this.cacheable.set(name, { widths, expendable })
    this.keeps(Number.sumAll(Object.values(widths)))
    this.hasRowsOf(Math.max(...Object.values(widths)))
  }

  /** And whatever else its forward pass makes. */
  keeps(values: number): void {
    this.activations += values
    this.passesThrough(values)
  }

  /** And likewise the gradients that its backward pass makes. */
  passesThrough(values: number): void {
    this.#layer += values
    this.working = Math.max(this.working, this.#layer)
  }

  /** And any tensor that is wider than what it caches. */
  hasRowsOf(values: number): void {
    this.widest = Math.max(this.widest, values)
  }

  startLayer(): void {
    this.#layer = 0
  }

  #declare(name: string, shape: ReadonlyArray<number>, stack: string): void {
    this.shapes.set(name, shape)
    if (!this.stacks.get(stack)?.push(name)) this.stacks.set(stack, [name])
  }
}
