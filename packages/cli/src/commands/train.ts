import { type ContainerError, type RunStore, Trainer, type TrainerError } from "@effect-grpo/core"
import type { Model } from "@effect-grpo/model"
import { Grpo, LocalGroups, RunFolder } from "@effect-grpo/train"
import { Effect, Layer, Option, Stream } from "effect"
import { Command } from "effect/cli"
import { join } from "node:path"
import { cluster, clusterOptions, driverLayer } from "../cluster.ts"
import { dryRun, printTrainDryRun } from "../dryRun.ts"
import { adapter, compute, config, lora, memory, out, resume, source, thinking } from "../flags.ts"
import { chatModelLayer, checkMemory } from "../layers.ts"
import { print } from "../output.ts"
import { reply, toOnReply } from "../replyFlags.ts"
import { failIfUpdatesSkipped } from "../skippedUpdates.ts"
import { agentLayerOf, refuseLoopSettings } from "../tasks/agent.ts"
import { agent, mix, played, trained } from "../tasks/flags.ts"
import { membersOf, playedLayer } from "../tasks/layer.ts"
import { resolvePlayed } from "../tasks/mix.ts"
import { trackers, trackersLayer } from "../trackerFlags.ts"
import { grpo, holdout } from "../trainingFlags.ts"

export const trainFlags = {
  config,
  source,
  out,
  resume,
  dryRun,
  played,
  agent,
  mix,
  adapter,
  lora,
  compute,
  memory,
  thinking,
  grpo,
  holdout,
  trained,
  trackers,
  cluster,
  reply
}

export const train = Command.make(
  "train",
  trainFlags,
  Effect.fnUntraced(function* ({ adapter, grpo, holdout, lora, memory, out, source, thinking, ...flags }) {
    const settings = { ...grpo, ...holdout, onReply: yield* toOnReply(flags.reply) }
    const resolved = yield* Grpo.validate(settings)
    const { numGenerations, seed } = resolved
    const needs = Grpo.memoryNeeds(resolved)
    const { completionLength, pinnedAdapters } = needs
    const played = yield* resolvePlayed({ ...flags.played, trained: flags.trained, agent: flags.agent }, flags.mix)
    yield* refuseLoopSettings(played, resolved)
    const options = { adapter, lora, seed, ...flags.compute, ...memory, completionLength }
    const job = {
      played,
      thinking,
      contextLength: memory.contextLength,
      completionLength,
      groupSize: numGenerations,
      pinnedAdapters
    }
    const alone = { ...options, ...needs }
    if (flags.dryRun) return yield* printTrainDryRun({ source, options: alone, chat: { thinking } }, played, settings)
    const driving = yield* clusterOptions(flags.cluster, job)
    if (!driving && membersOf(played).some(({ server }) => server.container.image !== undefined))
      yield* checkMemory(source, alone)
    // Built from the bottom up, so that a taken folder or a wrong URL fails before the model is fetched.
    const trainer: Layer.Layer<Trainer, ContainerError | Model.LoadError | TrainerError, RunStore> = driving
      ? Layer.provide(Grpo.layerLoop(settings), driverLayer(driving, source, options))
      : Grpo.layerLoop(settings).pipe(
          Layer.provide(LocalGroups.layer),
          Layer.provide(yield* agentLayerOf(played, source.model)),
          Layer.provide(chatModelLayer(source, alone, { thinking })),
          Layer.provide(playedLayer(played))
        )
    const Training = trackersLayer(flags.trackers, out).pipe(
      Layer.provide(trainer),
      Layer.provide(RunFolder.layer(out, { resume: flags.resume }))
    )
    const last = yield* Effect.provide(
      Trainer.use(({ steps }) => Stream.runLast(steps)),
      Training
    )
    yield* print(join(out, "adapter"))
    yield* failIfUpdatesSkipped(Option.getOrUndefined(last))
  })
).pipe(Command.withDescription("Train a LoRA adapter with GRPO on tasks or an environment, and print its folder"))
