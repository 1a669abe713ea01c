/** What training holds beside the adapter: AdamW's moments and the KL term's reference. It saves all three as files. */
import { adamw, type Arena, gradientNorm, type Tensor } from "@effect-grpo/compute/internal"
import { ModelFormatError, type ComputeError, type Update } from "@effect-grpo/core"
import { Effect, Predicate, Schema } from "effect"
import { decodeFactors, encodeFactors } from "../adapter/factors.ts"
import { type BaseModel, encodeAdapter, weightsFile } from "../adapter/peft.ts"
import type { Network } from "../Network.ts"

const names = {
  first: "exp_avg.safetensors",
  second: "exp_avg_sq.safetensors",
  reference: "reference.safetensors",
  optimizer: "optimizer.json"
}

/** Without a precision, it is f32. */
const OptimizerFile = Schema.fromJsonString(
  Schema.Struct({ steps: Schema.Int, precision: Schema.optional(Schema.Literal("mixed")) })
)

const malformed = (name: string): ModelFormatError =>
  new ModelFormatError({
    reason: "Malformed",
    message: `The saved state's ${name} is missing, or does not fit this model and its LoRA settings.`,
    remedy: "Restore a state into the model that it came from."
  })

export class TrainingState {
  readonly #network: Network
  readonly #momentsArena: Arena
  readonly #referenceArena: Arena
  #optimizer: { readonly first: Tensor; readonly second: Tensor; steps: number } | undefined
  #reference: Tensor | undefined
  /** Rises with every change to the adapter or the reference. */
  version = 0

  constructor(network: Network, arena: Arena) {
    this.#network = network
    this.#momentsArena = arena.child()
    this.#referenceArena = arena.child()
  }

  /** The same weights, under the reference's adapter or none. */
  get reference(): Network {
    const { adapter } = this.#network
    return { ...this.#network, lora: (name) => this.#reference && adapter.lora(name, this.#reference) }
  }

  fixReference(): void {
    this.#referenceArena.release()
    this.#reference = this.#referenceArena.clone(this.#network.adapter.values)
    this.version++
  }

  resetOptimizer(): void {
    this.#momentsArena.release()
    this.#optimizer = undefined
  }

  /** Gives the gradient's norm, and changes nothing if that is not finite. */
  async apply(scratch: Arena, gradient: Tensor, update: Update): Promise<number> {
    const { adapter, device } = this.#network
    const norm = gradientNorm(scratch, gradient, update)
    const [value] = await device.read(norm)
    if (!Number.isFinite(value)) return value!
    const zeros = (): Tensor => this.#momentsArena.zeros(gradient.rows, gradient.cols)
    this.#optimizer ??= { first: zeros(), second: zeros(), steps: 0 }
    adamw(scratch, { ...this.#optimizer, values: adapter.values }, gradient, update, ++this.#optimizer.steps, norm)
    this.#changed()
    await device.finish()
    return value!
  }

  /** Without the optimiser, the files are those of a run that has not yet taken a step. */
  async save(
    base: BaseModel,
    { withOptimizer }: { readonly withOptimizer: boolean }
  ): Promise<ReadonlyMap<string, Uint8Array>> {
    const { adapter, arithmetic, device } = this.#network
    const files = new Map(encodeAdapter(this.#network, await device.read(adapter.values), base))
    const tensors = { ...(withOptimizer ? this.#optimizer : undefined), reference: this.#reference }
    for (const part of ["first", "second", "reference"] as const) {
      const tensor = tensors[part]
      if (tensor) files.set(names[part], encodeFactors(adapter, await device.read(tensor)))
    }
    const optimizer = { steps: tensors.steps ?? 0, precision: arithmetic.precision === "mixed" ? "mixed" : undefined }
    return files.set(names.optimizer, new TextEncoder().encode(`${JSON.stringify(optimizer)}\n`))
  }

  /** Nothing changes unless every file can be read. */
  restore(files: ReadonlyMap<string, Uint8Array>): Effect.Effect<void, ModelFormatError | ComputeError> {
    const { adapter, arithmetic, device } = this.#network
    const read = (name: string): Effect.Effect<Float32Array, ModelFormatError> =>
      Effect.filterOrFail(decodeFactors(adapter, files.get(name) ?? new Uint8Array()), Predicate.isNotUndefined, () =>
        malformed(name)
      )
    return Effect.gen({ self: this }, function* () {
      const { precision = "f32", steps } = yield* Schema.decodeEffect(OptimizerFile)(
        new TextDecoder().decode(files.get(names.optimizer))
      ).pipe(Effect.mapError(() => malformed(names.optimizer)))
      const values = yield* read(weightsFile)
      const moments = steps > 0 ? { first: yield* read(names.first), second: yield* read(names.second) } : undefined
      const reference = files.has(names.reference) ? yield* read(names.reference) : undefined
      yield* arithmetic.follow(precision)
      yield* device.run(() => {
        const { cols } = adapter.values
        const moment = (data: Float32Array): Tensor => this.#momentsArena.upload(data, cols)
        device.write(adapter.values, values)
        this.resetOptimizer()
        this.#optimizer = moments && { first: moment(moments.first), second: moment(moments.second), steps }
        this.#referenceArena.release()
        this.#reference = reference && this.#referenceArena.upload(reference, cols)
        this.#changed()
      })
    })
  }

  #changed(): void {
    this.version++
    this.#network.adapter.version++
    this.#network.activationCache.clear()
  }
}
