/** What `--dry-run` prints. It reads the model's config and tokenizer, and not its weights. */
import {
  type Chat,
  type ChatError,
  type ContainerError,
  type EnvironmentError,
  type InputError,
  Json,
  type ModelFilesError
} from "@effect-grpo/core"
import { harmless, snakeKeys } from "@effect-grpo/core/internal"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { DryRun, type Grpo, type Sft } from "@effect-grpo/train"
import { Effect, Layer } from "effect"
import { toggle } from "./flags.ts"
import { chatLayer, type ChatOptions, checkMemory, type LoadOptions, type Source } from "./layers.ts"
import { print } from "./output.ts"
import { hasAgent } from "./tasks/flags.ts"
import { type Played, playedLayer } from "./tasks/layer.ts"

export const dryRun = toggle(
  "dry-run",
  "Print what the model would be shown, the memory plan and the settings, and stop"
)

interface Subject {
  readonly source: Source
  readonly options: LoadOptions
  readonly chat: ChatOptions
}

const tokenizerLayer = ({ chat, source }: Subject): Layer.Layer<Chat, ChatError | InputError | ModelFilesError> =>
  Layer.provide(chatLayer(chat), Hub.layer(source.model, { revision: source.revision }))

const section = (title: string, lines: ReadonlyArray<string>): Effect.Effect<void> =>
  print(harmless([`== ${title} ==`, ...lines, ""].join("\n")))

/** The plan comes last, so that all else is printed even if the model does not fit. */
const settingsAndPlan = Effect.fnUntraced(function* ({ options, source }: Subject, settings: object, longest: number) {
  const given = Object.entries(snakeKeys(settings)).filter(([, value]) => value !== undefined)
  yield* section(
    "Settings",
    given.map(([name, value]) => `${name}: ${Json.stringify(value)}`)
  )
  const plan = yield* checkMemory(source, options)
  yield* section("Memory", [Model.describePlan(plan)])
  if (longest > plan.contextLength)
    yield* Effect.logWarning(`${longest} tokens do not fit the context of ${plan.contextLength}.`)
})

export const printTrainDryRun = (
  subject: Subject,
  played: Played,
  given: Grpo.Settings
): Effect.Effect<void, ChatError | ContainerError | EnvironmentError | Model.LoadError> =>
  Effect.gen(function* () {
    const { heldOut, settings, training } = yield* DryRun.overview(given)
    const task = training[0]!
    yield* section("Tasks", [`${training.length} to train on, and ${heldOut.length} held out`])
    if (!("mix" in played) && hasAgent(played)) {
      yield* section(`Task ${task.index}, from which the agent writes its own prompt`, [Json.stringify(task.spec)])
      return yield* settingsAndPlan(subject, settings, 0)
    }
    const { text, tokens, tools } = yield* DryRun.prompt(task, given.system)
    yield* section(`The prompt of task ${task.index}: ${tokens.length} tokens`, [text])
    yield* section(
      `Its tools: ${tools.length}`,
      tools.map(({ description, name }) => `${name}: ${description.split("\n")[0]}`)
    )
    yield* settingsAndPlan(subject, settings, tokens.length)
  }).pipe(Effect.provide(Layer.provideMerge(tokenizerLayer(subject), playedLayer(played))))

export const printSftDryRun = Effect.fnUntraced(function* (
  subject: Subject,
  given: ReadonlyArray<Sft.Row>,
  settings: object
): Effect.fn.Return<void, ChatError | Model.LoadError> {
  const { longest, parts, rows, source, tokens, trainedTokens } = yield* Effect.provide(
    DryRun.rows(given),
    tokenizerLayer(subject)
  )
  yield* section("Rows", [
    `${rows} with a target: ${tokens} tokens, of which ${trainedTokens} are trained. The longest has ${longest}.`
  ])
  yield* section(`${source}, with its trained tokens in ⟦ ⟧`, [
    parts.map(({ text, trained }) => (trained ? `⟦${text}⟧` : text)).join("")
  ])
  yield* settingsAndPlan(subject, settings, longest)
})
