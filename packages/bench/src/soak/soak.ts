/** A run of a mock model, with the real client and run folder, against a server that goes wrong at random. */
import { Reward, Trainer } from "@effect-grpo/core"
import { Endpoint, OpenReward } from "@effect-grpo/ors"
import { MockChat, MockLearner, MockPolicy } from "@effect-grpo/testing"
import { Grpo, RunFolder } from "@effect-grpo/train"
import { Console, Effect, Layer, Logger, Random, Schema, Stream } from "effect"
import { printTable } from "../table.ts"
import { temporaryFolder } from "../temporaryFolder.ts"
import { soakServer } from "./server.ts"

export interface SoakOptions {
  readonly seed: number
  readonly steps: number
}

const patience = { retries: { pause: 2 }, deadlines: { call: 250, setup: 500 } }

export const runSoak = Effect.fnUntraced(function* ({ seed, steps }: SoakOptions) {
  const server = yield* Random.withSeed(soakServer({ tasks: 50, share: 0.15, resultLength: 20 }), seed)
  const turns = ({ key, turn }: MockPolicy.Cue): string =>
    turn === 0 ? MockChat.call("work") : key.episode % 2 === 0 ? "yes" : "no"
  const Training = Grpo.layer({ seed, maxSteps: steps, numGenerations: 4, maxFailedSteps: 10 }).pipe(
    Layer.provideMerge(MockLearner.layer()),
    Layer.provide([
      MockPolicy.layer({ turns }),
      MockChat.layer(),
      Reward.layerOutcome,
      RunFolder.layer(yield* temporaryFolder)
    ]),
    Layer.provide(Layer.provide(OpenReward.layer(patience), Endpoint.layerUrl(server.url, { apiKey: null })))
  )
  const endings = { completed: 0, failed: 0 }
  const { objectives, updates } = yield* Trainer.use((trainer) =>
    Stream.runForEach(trainer.steps, ({ trajectories }) =>
      Effect.sync(() => trajectories.forEach(({ ending }) => endings[ending === "failed" ? "failed" : "completed"]++))
    )
  ).pipe(Effect.andThen(MockLearner.History), Effect.provide(Layer.provideMerge(Training, Logger.layer([]))))
  const trained = objectives.flatMap(({ rows }) =>
    rows.map(({ tokens }) => /Session (\w+)/.exec(MockChat.decode(tokens))![1]!)
  )
  return {
    faults: server.faults,
    ...endings,
    updates: updates.length,
    sessionsOpen: server.open.size,
    trained: trained.length,
    spoiledTrained: trained.filter((session) => server.spoiled.has(session)).length
  }
}, Effect.scoped)

class SoakFailed extends Schema.TaggedError<SoakFailed>()("SoakFailed", { message: Schema.String }) {}

export const soak = Effect.fnUntraced(function* (options: SoakOptions) {
  const { faults, ...found } = yield* runSoak(options)
  yield* Console.log(`## A soak of ${options.steps} steps, seed ${options.seed}\n`)
  yield* printTable(["Fault", "Times"], Object.entries(faults))
  yield* printTable(
    ["Count", "Value"],
    [
      ["Updates", found.updates],
      ["Episodes that failed", found.failed],
      ["Episodes that did not", found.completed],
      ["Episodes in a loss", found.trained],
      ["Of those, spoiled by the server", found.spoiledTrained],
      ["Sessions left open", found.sessionsOpen]
    ]
  )
  if (
    found.updates !== options.steps ||
    found.trained !== found.completed ||
    found.spoiledTrained + found.sessionsOpen > 0
  ) {
    return yield* new SoakFailed({
      message: "The run missed an update, left a session, or trained on a failed episode."
    })
  }
})
