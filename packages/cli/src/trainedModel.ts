/** The flags of a command that talks to a model. What they leave out comes from the adapter, and from its run. */
import { type AdapterError, InputError, Json, type RunStoreError } from "@effect-grpo/core"
import { runFolderOf } from "@effect-grpo/core/internal"
import { Export } from "@effect-grpo/model"
import { RunFolder } from "@effect-grpo/train"
import { Effect, Predicate } from "effect"
import { compute, maybe, memory, source, text, thinking, type Values } from "./flags.ts"
import { chatModelLayer, type LoadOptions } from "./layers.ts"

export const trainedModel = {
  model: maybe(
    text("model", "ID|DIR"),
    "A hub id, or a folder that transformers saved (default: the adapter's base model)"
  ),
  revision: source.revision,
  adapter: maybe(text("adapter", "DIR"), "A run folder, or an adapter's"),
  thinking,
  ...compute,
  contextLength: memory.contextLength,
  memoryBytes: memory.memoryBytes
}

export interface TrainedModel {
  readonly name: string
  /** The system message that the adapter was trained with. */
  readonly system: string | undefined
  readonly layer: ReturnType<typeof chatModelLayer>
}

/** The `run.json` of the run that an adapter is from, if it is from one. */
const runOf = (adapter: string | undefined): Effect.Effect<Json.JsonObject | undefined, RunStoreError> => {
  const folder = adapter && runFolderOf(adapter)
  return folder ? RunFolder.read(folder) : Effect.undefined
}

/** An adapter is tried on the weights that it was trained on, unless the flag says otherwise. */
export const asTrained = <Flags extends Pick<LoadOptions, "quantize">>(
  flags: Flags,
  adapter: string | undefined
): Effect.Effect<Flags, RunStoreError> =>
  Effect.map(runOf(adapter), (run) => ({ ...flags, quantize: flags.quantize ?? run?.get("quantize") }))

export const resolveModel = Effect.fnUntraced(function* (
  { model, revision, thinking: given, ...options }: Values<typeof trainedModel>,
  sequences: number
): Effect.fn.Return<TrainedModel, AdapterError | InputError | RunStoreError> {
  const { adapter } = options
  const base = model !== undefined ? { model, revision } : adapter !== undefined && (yield* Export.baseModel(adapter))
  if (!base)
    return yield* new InputError({
      message: "No model was named.",
      remedy: "Give --model, or a run's folder as --adapter."
    })
  const run = yield* runOf(adapter)
  const recorded = (part: string, key: string): unknown => {
    const values = run?.get(part)
    return Json.isObject(values) ? values.get(key) : undefined
  }
  const [system, thought] = [recorded("settings", "system"), recorded("chat", "thinking")]
  return {
    name: base.model,
    system: Predicate.isString(system) ? system : undefined,
    layer: chatModelLayer(
      { model: base.model, revision: revision ?? base.revision ?? undefined },
      // Nothing is trained, so no activations are kept.
      { ...(yield* asTrained(options, adapter)), sequences, activationBytes: 0 },
      { thinking: given ?? (Predicate.isBoolean(thought) ? thought : undefined) }
    )
  }
})
