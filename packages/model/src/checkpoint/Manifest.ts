import type { Tensor, Weight } from "@effect-grpo/compute/internal"

export interface Projection {
  /** The module's name, without `.weight`. */
  readonly name: string
  readonly inputs: number
  readonly outputs: number
}

/**
 * What an architecture needs from a checkpoint. Blocks declare their tensors here as they are built, and read them once
 * they are loaded, so settings can be checked before any weights are fetched.
 */
export class Manifest {
  /** In the order of declaration. */
  readonly shapes = new Map<string, readonly [number] | readonly [number, number]>()
  /** The matrices that LoRA can adapt. */
  readonly projections: Array<Projection> = []
  readonly matrices = new Map<string, Weight>()
  readonly vectors = new Map<string, Tensor>()

  matrix(name: string, rows: number, cols: number): () => Weight {
    this.shapes.set(name, [rows, cols])
    return () => this.matrices.get(name)!
  }

  vector(name: string, size: number): () => Tensor {
    this.shapes.set(name, [size])
    return () => this.vectors.get(name)!
  }

  projection(projection: Projection): () => Weight {
    this.projections.push(projection)
    return this.matrix(`${projection.name}.weight`, projection.outputs, projection.inputs)
  }
}
