import { type Episode, InputError } from "@effect-grpo/core"
import { expandHome, harmless, system } from "@effect-grpo/core/internal"
import { ChatSession } from "@effect-grpo/serve"
import { Effect, Option, Stream } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { createInterface } from "node:readline"
import { discovery, maybe } from "../flags.ts"
import { server } from "../serverFlags.ts"
import { flagsFor } from "../settingFlags.ts"
import { mcp } from "../tasks/flags.ts"
import { openEpisode } from "../tasks/openEpisode.ts"
import { resolveModel, trainedModel } from "../trainedModel.ts"
import { truncation } from "../trainingFlags.ts"
import { makeTranscript } from "../transcript.ts"

const atLeast = (flag: Flag.Flag<number>, least: number): Flag.Flag<number> =>
  Flag.filter(
    flag,
    (value) => value >= least,
    () => `a number of at least ${least}`
  )

const parameters = {
  run: Argument.String("RUN").pipe(
    Argument.withDescription("A run folder, or an adapter's, in place of --model"),
    Argument.optional
  ),
  model: trainedModel,
  sampling: {
    ...flagsFor({ system }),
    temperature: maybe(
      atLeast(Flag.Finite("temperature"), 0),
      "Divides the logits; 0 takes the likeliest token (default: 1)"
    ),
    ...truncation,
    seed: maybe(atLeast(Flag.Int("seed"), 0), "Fixes the replies (default: a random one)"),
    maxTokens: maybe(atLeast(Flag.Int("max-tokens"), 1), "The most tokens in a turn (default: 4096)")
  },
  tools: { server, discovery, mcp }
}

/** Gives the next line that is not blank, or undefined at the end of the input. */
const openInput = Effect.map(
  Effect.acquireRelease(
    Effect.sync(() =>
      createInterface({ input: process.stdin, output: process.stdin.isTTY ? process.stderr : undefined })
    ),
    (input) => Effect.sync(() => input.close())
  ),
  (input) => {
    // On a terminal, readline takes Ctrl-C for itself.
    input.on("SIGINT", () => process.kill(process.pid, "SIGINT"))
    let isClosed = false
    input.on("close", () => (isClosed = true))
    const lines = input[Symbol.asyncIterator]()
    return Effect.promise(async () => {
      for (;;) {
        if (!isClosed) input.prompt()
        const { done, value } = await lines.next()
        if (done) return undefined
        if (value.trim() !== "") return value.trim()
      }
    })
  }
)

export const chat = Command.make(
  "chat",
  parameters,
  Effect.fnUntraced(function* ({ model, run, sampling, tools }) {
    if (Option.isSome(run) && model.adapter !== undefined)
      return yield* new InputError({ message: "Both a run and --adapter were given.", remedy: "Give one of them." })
    const trained = yield* resolveModel(
      { ...model, adapter: Option.isSome(run) ? expandHome(run.value) : model.adapter },
      1
    )
    const hasTools =
      tools.mcp !== undefined || tools.server.urls.length > 0 || tools.server.container.image !== undefined

    /** True if the episode finished before the input did. */
    const converse = Effect.fnUntraced(function* (nextLine: Effect.Effect<string | undefined>) {
      const episode: (Pick<Episode, "call" | "tools"> & { readonly prompt?: string }) | undefined = hasTools
        ? yield* openEpisode(tools)
        : undefined
      if (episode) yield* Effect.logInfo(`Tools: ${episode.tools.map(({ name }) => name).join(", ") || "none"}.`)
      if (episode?.prompt) yield* Effect.logInfo(`The task's own prompt is: ${harmless(episode.prompt)}`)
      const session = yield* ChatSession.make({ ...sampling, system: sampling.system ?? trained.system, episode })
      const show = makeTranscript()
      for (let line = yield* nextLine; line !== undefined; line = yield* nextLine) {
        const end = Option.getOrThrow(yield* Stream.runLast(Stream.tap(session.send(line), show)))
        if (end._tag === "End" && end.ending === "finished") return true
      }
      return false
    }, Effect.scoped)

    yield* Effect.gen(function* () {
      const nextLine = yield* openInput
      while (yield* converse(nextLine)) yield* Effect.logInfo("The episode has finished, so a new conversation begins.")
    }).pipe(Effect.scoped, Effect.provide(trained.layer))
  })
).pipe(
  Command.withDescription("Talk to a model or a run's adapter, a line at a time, with an environment's tools if given")
)
