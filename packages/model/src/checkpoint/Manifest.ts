import type { Tensor, Weight } from "@effect-grpo/compute/internal"

export interface Projection {
  /** The module's name, without `.weight`. */
  readonly name: string
  readonly inputs: number
  readonly outputs: number
}

/**
 * What an architecture needs from a checkpoint and from the device. Blocks declare it here as they are built, and read
 * their tensors once those are loaded, so settings and memory can be checked before any weights are fetched.
 */
export class Manifest {
  /** In the order of declaration. Those of two dimensions are matrices. */
  readonly shapes = new Map<string, ReadonlyArray<number>>()
  /** Vectors that are stored less 1. */
  readonly zeroCentred = new Set<string>()
  /** The matrices that LoRA can adapt. */
  readonly projections: Array<Projection> = []
  readonly matrices = new Map<string, Weight>()
  readonly vectors = new Map<string, Tensor>()
  /** The widths of the tables with a row for each token, and of those with a row for each recurrent state. */
  readonly tables = new Map<string, number>()
  readonly states = new Map<string, number>()
  /** The values that one token leaves behind, over all the layers, for the backward pass. */
  activations = 0
  /** Those of them that the sampler records. */
  recorded = 0
  /** The most values that one token takes in one layer on the way back, its activations included. */
  working = 0
  #layer = 0

  matrix(name: string, rows: number, cols: number): () => Weight {
    this.shapes.set(name, [rows, cols])
    return () => this.matrices.get(name)!
  }

  /** A small tensor, which is loaded as one row of f32. */
  vector(name: string, shape: ReadonlyArray<number>, zeroCentred = false): () => Tensor {
    this.shapes.set(name, shape)
    if (zeroCentred) this.zeroCentred.add(name)
    return () => this.vectors.get(name)!
  }

  projection(projection: Projection): () => Weight {
    this.projections.push(projection)
    this.records(projection.outputs)
    return this.matrix(`${projection.name}.weight`, projection.outputs, projection.inputs)
  }

  table(name: string, cols: number): string {
    this.tables.set(name, cols)
    return name
  }

  state(name: string, cols: number): string {
    this.states.set(name, cols)
    return name
  }

  /** A block declares the results that it makes for each token through `reuse`. A projection's are counted already. */
  records(values: number): void {
    this.recorded += values
    this.keeps(values)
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

  startLayer(): void {
    this.#layer = 0
  }
}
