/** The whole pipeline on the bundled environment: warm start, evaluate, GRPO, evaluate again. */
import { ChatTemplate } from "@effect-grpo/chat"
import {
  Chat,
  type Gpu,
  HeldOut,
  type InputError,
  Learner,
  type Reward,
  RunStore,
  type TrainedTrajectory,
  Trainer,
  type TrainerError,
  type Trajectory
} from "@effect-grpo/core"
import { playSettings } from "@effect-grpo/core/internal"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { Endpoint, OpenReward, OrsServer } from "@effect-grpo/ors"
import { ChatAgent, Evaluation, Grpo, RunFolder, Sft } from "@effect-grpo/train"
import { Effect, Layer, Stream, Struct } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { helpdesk } from "./helpdesk.ts"
import { recipes } from "./recipes.ts"
import { writeTinyModel } from "./tinyModel.ts"
import { demonstrations } from "./warmStart.ts"

/** Where the demo runs, and what it does otherwise than by default. */
export interface Options {
  /** The run folder. */
  readonly out: string
  /** Continue the demo in `out`, from wherever it was stopped. */
  readonly resume?: boolean | undefined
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

const asRow = (trajectory: Trajectory, group: number): TrainedTrajectory =>
  ({ reward: trajectory.outcome, rewards: {}, ...trajectory, group, advantage: 0 }) as TrainedTrajectory

/** What the demo writes before GRPO begins its run. */
const prepared = ["model", "warm-start", "eval.json", "held_out.jsonl"]
/** About the tokens of a ticket's prompt. */
const promptTokens = 128

/** Serves the bundled environment on loopback, warm-starts the model, and trains it with GRPO. */
export const run = Effect.fn("Demo.run")(function* (
  options: Options
): Effect.fn.Return<Result, Model.LoadError | TrainerError, Gpu | Reward> {
  const { adapter, lora, memory, offline, out, precision, quantize, resume } = options
  const recipe = offline ? recipes.tiny : recipes.pretrained
  const given: Grpo.Settings = Object.fromEntries(
    Object.entries(options.training ?? {}).filter(([, value]) => value !== undefined)
  )
  const training = { ...recipe.training, numGenerationsEval: 1, ...given }
  const { seed } = training
  const settings = yield* Grpo.validate(training)

  const model = options.model ?? (offline ? join(out, "model") : defaultModel)
  const needs = { ...Grpo.memoryNeeds(settings), completionLength: promptTokens + settings.maxCompletionLength }
  const activationBytes = memory?.activationBytes ?? (options.model === undefined ? recipe.activationBytes : undefined)
  const LocalModel = Layer.merge(
    Model.layer({ ...needs, ...memory, activationBytes, lora, adapter, precision, quantize, seed }),
    ChatTemplate.layer()
  ).pipe(Layer.provide(Hub.layer(model)))

  const pipeline = Effect.fnUntraced(function* (url: string) {
    const Train = OpenReward.layer(options.environment).pipe(Layer.provide(Endpoint.layerUrl(url)))
    const Test = OpenReward.layer({ split: "test" }).pipe(Layer.provide(Endpoint.layerUrl(url)))
    const limits = Struct.pick(settings, [...Struct.keys(playSettings), "passThreshold"])
    const store = yield* RunStore
    const evaluate = Effect.fnUntraced(function* (name: string, step: number) {
      // A resumed demo plays "before" again, for its result. Storing those episodes would drop the later ones.
      const isKept = step === 0 && (yield* store.evaluations).has(name)
      const evaluation = Evaluation.run({ name, numGenerations: 1, concurrency: 96, ...limits })
      const result = yield* Effect.provide(evaluation, [Test, ChatAgent.layer])
      if (!isKept) yield* store.recordHeldOut!(name, step, result.trajectories.map(asRow))
      return result
    })

    const During = training.evalSteps ? HeldOut.layer(Test) : Layer.empty

    const warmStart = join(out, "warm-start")
    if (adapter === undefined) {
      const shown = yield* Effect.provide(demonstrations(recipe.tickets), Train)
      // The tiny model's template gives only the tools' names, which is by design and worth no warning.
      const rows: ReadonlyArray<Sft.Row> = offline
        ? yield* Chat.use((chat) =>
            Effect.forEach(shown, ({ messages, tools = [] }) =>
              chat.demonstration(messages, tools, { onOmit: () => {} })
            )
          )
        : shown
      yield* Effect.provide(
        Sft.run(rows, { ...recipe.warmStart, seed }),
        RunFolder.layer(warmStart, { resume: resume && existsSync(warmStart) })
      )
    }
    const before = yield* evaluate("before", 0)
    yield* Effect.provide(
      Trainer.use(({ steps }) => Stream.runDrain(steps)),
      (options.watch ?? Layer.effect(Trainer, Trainer)).pipe(
        Layer.provide(Grpo.layer(training)),
        Layer.provide([Train, During, continuing(adapter ?? join(warmStart, "adapter"))])
      )
    )
    return {
      before,
      after: yield* Evaluation.compare(before, yield* evaluate("after", settings.maxSteps!)),
      adapter: join(out, "adapter")
    }
  }, Effect.provide(LocalModel))

  return yield* Effect.gen(function* () {
    if (offline && options.model === undefined) yield* writeTinyModel(model)
    const { url } = yield* OrsServer.serve(helpdesk)
    return yield* pipeline(url)
  }).pipe(Effect.scoped, Effect.provide(RunFolder.layer(out, { resume, prepared })))
})
