/** Compiled against the installed package by `types.test.ts`, and never run. */
import { Effect, Layer, Stream } from "effect"
import * as Core from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { ClusterGroups } from "effect-grpo/cluster"
import { Dawn } from "effect-grpo/compute"
import { Container } from "effect-grpo/container"
import { Hub } from "effect-grpo/hub"
import { Export, Model } from "effect-grpo/model"
import { OpenReward } from "effect-grpo/ors"
import { Calls, MockLearner } from "effect-grpo/testing"
import { Grpo, RunFolder } from "effect-grpo/train"

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
const is =
  <Expected>() =>
  <Actual>(value: Actual, ..._proof: Same<Actual, Expected> extends true ? [] : [never]) =>
    Effect.succeed(value)

const steps = Core.Trainer.use(({ steps }) => Stream.runDrain(steps))
const [grpo, gym, model, chat] = [Grpo.layer(), OpenReward.layer(), Model.layer(), ChatTemplate.layer()]
const [endpoint, hub, gpu] = [Container.layerEndpoint({ image: "gym" }), Hub.layer("a/b"), Dawn.layer]
const [reward, store] = [Core.Reward.layerOutcome, RunFolder.layer("run")]

const program = Effect.provide(
  steps,
  grpo.pipe(Layer.provide([gym, model, chat, reward, store]), Layer.provide([endpoint, hub, gpu]))
)
void Effect.runPromise(program)

// Leaving out any one Layer leaves exactly its services wanting, and such a program cannot be run.
declare const wanting: <A, E, R>(layer: Layer.Layer<A, E, R>) => R
const upper = grpo.pipe(Layer.provide([gym, model, chat, reward, store]))
const lower = Layer.mergeAll(endpoint, hub, gpu)
is<Core.Gpu>()(wanting(upper.pipe(Layer.provide([endpoint, hub]))))
is<Core.ModelFiles>()(wanting(upper.pipe(Layer.provide([endpoint, gpu]))))
is<Layer.Success<typeof endpoint>>()(wanting(upper.pipe(Layer.provide([hub, gpu]))))
is<Core.Environment>()(wanting(grpo.pipe(Layer.provide([model, chat, reward, store]), Layer.provide(lower))))
is<Layer.Success<typeof model>>()(wanting(grpo.pipe(Layer.provide([gym, chat, reward, store]), Layer.provide(lower))))
is<Core.Chat>()(wanting(grpo.pipe(Layer.provide([gym, model, reward, store]), Layer.provide(lower))))
is<Core.Reward>()(wanting(grpo.pipe(Layer.provide([gym, model, chat, store]), Layer.provide(lower))))
is<Core.RunStore>()(wanting(grpo.pipe(Layer.provide([gym, model, chat, reward]), Layer.provide(lower))))
// @ts-expect-error There is no Gpu.
void Effect.runPromise(Effect.provide(steps, upper.pipe(Layer.provide([endpoint, hub]))))
// @ts-expect-error There is no Trainer.
void Effect.runPromise(steps)

// `catchTag` narrows each error, and once all are caught none is left.
const handled = Effect.andThen(program, Effect.provide(Export.adapter({ from: "a", to: "b" }), hub)).pipe(
  Effect.catchTag("AdapterError", (error) => is<Core.AdapterError>()(error)),
  Effect.catchTag("ChatError", (error) => is<Core.ChatError>()(error)),
  Effect.catchTag("ClusterError", (error) => is<Core.ClusterError>()(error)),
  Effect.catchTag("ComputeError", (error) => is<Core.ComputeError>()(error)),
  Effect.catchTag("ContainerError", (error) => is<Core.ContainerError>()(error)),
  Effect.catchTag("ContextOverflow", (error) => is<Core.ContextOverflow>()(error)),
  Effect.catchTag("EnvironmentError", (error) => is<Core.EnvironmentError>()(error)),
  Effect.catchTag("ExportError", (error) => is<Core.ExportError>()(error)),
  Effect.catchTag("InputError", (error) => is<Core.InputError>()(error)),
  Effect.catchTag("LanguageModelError", (error) => is<Core.LanguageModelError>()(error)),
  Effect.catchTag("ModelFilesError", (error) => is<Core.ModelFilesError>()(error)),
  Effect.catchTag("ModelFormatError", (error) => is<Core.ModelFormatError>()(error)),
  Effect.catchTag("RewardError", (error) => is<Core.RewardError>()(error)),
  Effect.catchTag("RunStoreError", (error) => is<Core.RunStoreError>()(error))
)
export const noneLeft: Same<Effect.Error<typeof handled>, never> = true

Effect.catchTag(program, "RewardError", ({ reason }) => is<"Failed" | "NotFinite">()(reason))
// @ts-expect-error Training exports nothing.
Effect.catchTag(program, "ExportError", () => Effect.void)
// @ts-expect-error The check itself can fail.
Effect.catchTag(program, "ChatError", (error) => is<Core.InputError>()(error))

// Settings are checked by name and by value.
// @ts-expect-error There is no such loss.
Grpo.layer({ lossType: "ppo" })
// @ts-expect-error There is no such setting.
Grpo.layer({ repetitionPenalty: 5 })
// @ts-expect-error A password is Redacted.
ClusterGroups.layer({ url: "postgres://me:secret@host/db" })

// A mock fails only as its service can.
declare const [lost, unreachable]: [Core.ComputeError, Core.EnvironmentError]
MockLearner.layer({ before: { apply: () => lost } })
// @ts-expect-error An update never meets the environment.
MockLearner.layer({ before: { apply: () => unreachable } })
Effect.flatMap(Calls.to("Learner.apply"), (calls) => is<Core.Update>()(calls[0]![1]))
// @ts-expect-error A misspelt name would have no calls.
Calls.to("Learner.aply")
