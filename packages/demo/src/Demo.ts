/** The whole pipeline on the bundled environment: warm start, evaluate, GRPO, evaluate again. */
import { ChatTemplate } from "@effect-grpo/chat"
import {
  type Gpu,
  HeldOut,
  type InputError,
  Learner,
  type Reward,
  type RunStore,
  RunStoreError,
  Trainer,
  type TrainerError
} from "@effect-grpo/core"
import { playSettings } from "@effect-grpo/core/internal"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { Endpoint, OpenReward, OrsServer } from "@effect-grpo/ors"
import { ChatAgent, Evaluation, Grpo, RunFolder, Sft } from "@effect-grpo/train"
import { Effect, Layer, Stream, Struct } from "effect"
import { join } from "node:path"
import { helpdesk } from "./helpdesk.ts"
import { recipes } from "./recipes.ts"
import { writeTinyModel } from "./tinyModel.ts"
import { demonstrations } from "./warmStart.ts"

/** Where the demo runs, and what it does otherwise than by default. */
export interface Options {
  /** The run folder. */
  readonly out: string
  /** Train a tiny model that is built on the spot, in the run folder. */
  readonly offline?: boolean | undefined
  /** A hub id or a folder, in place of SmolLM2-135M-Instruct. */
  readonly model?: string | undefined
  readonly lora?: Model.LoraOptions | undefined
  readonly precision?: Model.Options["precision"]
  readonly quantize?: Model.Options["quantize"]
  readonly memory?: Pick<Model.Options, "activationBytes" | "contextLength" | "memoryBytes"> | undefined
  /** Start from this adapter, without a warm start. */
  readonly adapter?: string | undefined
  /** Which training tasks to use, and how their tools are discovered. */
  readonly environment?: OpenReward.Options | undefined
  /** These replace the demo's own settings. */
  readonly training?: Grpo.Settings | undefined
  /** Wraps the trainer, as a report or a tracker does. */
  readonly watch?: Layer.Layer<Trainer, InputError, Trainer> | undefined
}

/** The two evaluations, and the adapter between them. */
export interface Result {
  /** The held-out tasks, after the warm start and before GRPO. */
  readonly before: Evaluation.Result
  readonly after: Evaluation.Result
  /** The folder of the trained adapter. */
  readonly adapter: string
}

const defaultModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

/** The same learner, for a run that records `from` as the adapter that it starts from. */
const continuing = (from: string): Layer.Layer<Learner, never, Learner> =>
  Layer.effect(
    Learner,
    Learner.useSync((learner) => ({ ...learner, info: { ...learner.info, lora: { ...learner.info.lora, from } } }))
  )

/** A demo cannot resume, which is what a run folder would advise. */
const newFolder = (out: string): Layer.Layer<RunStore, RunStoreError> =>
  Layer.catchTag(RunFolder.layer(out), "RunStoreError", ({ message, reason, remedy }) =>
    Layer.unwrap(
      Effect.fail(
        new RunStoreError({
          reason,
          message,
          remedy: reason === "Exists" ? "Choose a new folder for the demo." : remedy
        })
      )
    )
  )

/** Serves the bundled environment on loopback, warm-starts the model, and trains it with GRPO. */
export const run = Effect.fn("Demo.run")(function* (
  options: Options
): Effect.fn.Return<Result, Model.LoadError | TrainerError, Gpu | Reward> {
  const { adapter, lora, memory, offline, out, precision, quantize } = options
  const recipe = offline ? recipes.tiny : recipes.pretrained
  const given: Grpo.Settings = Object.fromEntries(
    Object.entries(options.training ?? {}).filter(([, value]) => value !== undefined)
  )
  const training = { ...recipe.training, numGenerationsEval: 1, ...given }
  const { seed } = training
  const settings = yield* Grpo.validate(training)

  const model = options.model ?? (offline ? join(out, "model") : defaultModel)
  const { pinnedAdapters } = Grpo.memoryNeeds(settings)
  const LocalModel = Layer.merge(
    Model.layer({ ...memory, pinnedAdapters, lora, adapter, precision, quantize, seed }),
    ChatTemplate.layer()
  ).pipe(Layer.provide(Hub.layer(model)))

  const pipeline = Effect.fnUntraced(function* (url: string) {
    const Train = OpenReward.layer(options.environment).pipe(Layer.provide(Endpoint.layerUrl(url)))
    const Test = OpenReward.layer({ split: "test" }).pipe(Layer.provide(Endpoint.layerUrl(url)))
    const limits = Struct.pick(settings, [...Struct.keys(playSettings), "passThreshold"])
    const evaluate = (name: string) =>
      Effect.provide(Evaluation.run({ name, numGenerations: 1, concurrency: 96, ...limits }), [Test, ChatAgent.layer])

    const During = training.evalSteps ? HeldOut.layer(Test) : Layer.empty

    const warmStart = join(out, "warm-start")
    if (adapter === undefined) {
      const rows = yield* Effect.provide(demonstrations(recipe.tickets), Train)
      yield* Effect.provide(Sft.run(rows, { ...recipe.warmStart, seed }), RunFolder.layer(warmStart))
    }
    const before = yield* evaluate("before")
    yield* Effect.provide(
      Trainer.use(({ steps }) => Stream.runDrain(steps)),
      (options.watch ?? Layer.effect(Trainer, Trainer)).pipe(
        Layer.provide(Grpo.layer(training)),
        Layer.provide([Train, During, continuing(adapter ?? join(warmStart, "adapter"))])
      )
    )
    return { before, after: yield* Evaluation.compare(before, yield* evaluate("after")), adapter: join(out, "adapter") }
  }, Effect.provide(LocalModel))

  return yield* Effect.gen(function* () {
    if (offline && options.model === undefined) yield* writeTinyModel(model)
    const { url } = yield* OrsServer.serve(helpdesk)
    return yield* pipeline(url)
  }).pipe(Effect.scoped, Effect.provide(newFolder(out)))
})
