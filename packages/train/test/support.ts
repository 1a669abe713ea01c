import { NodeFileSystem } from "@effect/platform-node"
import { Effect, FileSystem, Layer, Logger, Stream } from "effect"
import { EnvironmentError, Reward, Trainer } from "effect-grpo"
import { MockPipeline } from "effect-grpo/testing"
import { Grpo } from "effect-grpo/train"

export interface World extends Omit<MockPipeline.Options, "reward"> {
  readonly reward?: Layer.Layer<Reward>
}

export const quiet = Logger.layer([])

export const mocks = ({ reward = Reward.layerOutcome, ...world }: World = {}) =>
  Layer.provideMerge(Layer.merge(reward, quiet), MockPipeline.layer(world))

export const collect = Trainer.use((trainer) => Stream.runCollect(trainer.steps))

/** Trains on whatever services are provided: one step of two episodes, unless the settings say otherwise. */
export const train = (settings: Grpo.Settings = {}) =>
  Effect.provide(collect, Grpo.layer({ maxSteps: 1, numGenerations: 2, ...settings }))

export const outage = new EnvironmentError({
  reason: "Unreachable",
  message: "The server went away.",
  remedy: "Start it."
})

export const temporaryFolder = FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped()).pipe(
  Effect.provide(NodeFileSystem.layer)
)

/** The result, and what was logged meanwhile. */
export const logsOf = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.suspend(() => {
    const logs: Array<string> = []
    const logger = Logger.layer([Logger.make(({ message }) => void logs.push(String(message)))])
    return Effect.map(Effect.provide(effect, logger), (result) => [result, logs] as const)
  })
