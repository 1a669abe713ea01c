/** Training and evaluation on the leaderboard's tasks, each in a child process. */
import { ChatTemplate } from "@effect-grpo/chat"
import { Chat, Environment, Json, Reward, type RewardInput, type ToolCall, Trainer } from "@effect-grpo/core"
import { messagesOf } from "@effect-grpo/core/internal"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { MockRunStore } from "@effect-grpo/testing"
import { ChatAgent, Evaluation, Grpo, RunFolder, Tasks } from "@effect-grpo/train"
import { Effect, Layer, Stream } from "effect"
import { spawn } from "node:child_process"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { python } from "../python.ts"

export const settings = {
  seed: 42,
  tasksPerStep: 2,
  numGenerations: 8,
  maxCompletionLength: 80,
  temperature: 0.7,
  learningRate: 3e-4,
  lrSchedulerType: "constant",
  // The clock ends the run.
  maxSteps: 1_000_000
} as const

export const rank = 16

/** A turn with a broken call has none. */
const callsOf = ({ calls, clipped, messages }: RewardInput): ReadonlyArray<ToolCall> => {
  const last = messages.at(-1)!
  return (last.role === "assistant" && !clipped && !calls.some(({ isError }) => isError) && last.toolCalls) || []
}

const rewardLayer = Layer.unwrap(
  Effect.gen(function* () {
    const script = join(import.meta.dirname, "../../peers/bfcl_rule.py")
    const checker = yield* Effect.acquireRelease(
      Effect.sync(() => spawn(python, ["-B", script], { stdio: ["pipe", "pipe", "inherit"] })),
      (child) => Effect.sync(() => child.kill())
    )
    const verdicts = createInterface({ input: checker.stdout })[Symbol.asyncIterator]()
    const score =
      (part: "correct" | "credit") =>
      async (episode: RewardInput): Promise<number> => {
        checker.stdin.write(`${Json.stringify({ id: episode.row.id, calls: callsOf(episode) })}\n`)
        return JSON.parse((await verdicts.next()).value ?? "")[part]
      }
    return Reward.layerWeighted({
      correct: { score: score("correct") },
      credit: { score: score("credit"), shaping: true }
    })
  })
)

interface Job {
  readonly model: string
  readonly tasks: string
}

const modelLayer = (model: string, options: Model.Options) =>
  Layer.provide(
    Layer.merge(
      Model.layer({ ...options, contextLength: 1024, completionLength: settings.maxCompletionLength }),
      ChatTemplate.layer()
    ),
    Hub.layer(model)
  )

/** For TRL, whose model has no template for tools. */
export const bfclPrompts = ({ model, tasks }: Job) =>
  Effect.gen(function* () {
    const [environment, chat] = [yield* Environment, yield* Chat]
    return yield* Effect.forEach(
      yield* environment.tasks,
      Effect.fnUntraced(function* (task) {
        const episode = yield* environment.open(task)
        return { id: task.spec.get("id"), tokens: yield* chat.prompt(messagesOf(episode), episode.tools) }
      }, Effect.scoped)
    )
  }).pipe(Effect.provide([Tasks.layer(tasks), Layer.provide(ChatTemplate.layer(), Hub.layer(model))]))

/** The clock starts once the model is loaded, as TRL's does. */
export const bfclTrain = ({ model, out, seconds, tasks }: Job & { readonly out: string; readonly seconds: number }) =>
  Trainer.use(
    Effect.fnUntraced(function* ({ steps }) {
      const start = performance.now()
      const elapsed = (): number => (performance.now() - start) / 1000
      const outcomes = yield* steps.pipe(
        Stream.takeUntil(() => elapsed() >= seconds),
        Stream.map(({ metrics }) => metrics.outcome!),
        Stream.runCollect
      )
      return { seconds: elapsed(), outcomes }
    })
  ).pipe(
    Effect.provide(
      Layer.provide(Grpo.layer(settings), [
        modelLayer(model, {
          lora: { r: rank },
          seed: settings.seed,
          sequences: settings.tasksPerStep * settings.numGenerations
        }),
        Tasks.layer(tasks),
        rewardLayer,
        RunFolder.layer(out)
      ])
    )
  )

export const bfclEvaluate = ({ adapter, model, tasks }: Job & { readonly adapter: string | undefined }) => {
  const { maxCompletionLength, temperature } = settings
  const run = (own: Omit<Evaluation.Settings, "name">) =>
    Effect.map(
      Evaluation.run({ name: "held-out", maxCompletionLength, concurrency: 32, ...own }),
      ({ summary }) => summary
    )
  return Effect.all({
    sampled: run({ temperature, numGenerations: 2 }),
    greedy: run({ temperature: 1e-4, numGenerations: 1 })
  }).pipe(
    Effect.provide([
      Layer.provide(ChatAgent.layer, modelLayer(model, { adapter, sequences: 32 })),
      Tasks.layer(tasks),
      rewardLayer,
      MockRunStore.layer()
    ])
  )
}
