import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Groups, Reward } from "effect-grpo"
import { MockLearner } from "effect-grpo/testing"
import { ChatAgent, Evaluation, Grpo, LocalGroups } from "effect-grpo/train"
import { defaultsOf, playSettings } from "../../core/src/internal.ts"
import { collect, mocks } from "./support.ts"

const local = Layer.provide(LocalGroups.layer, ChatAgent.layer)
const wrapped = (change) =>
  Layer.provide(
    Layer.effect(
      Groups,
      Groups.useSync((inner) => ({ ...inner, ...change(inner) }))
    ),
    local
  )

const rowsOver = (groups) =>
  Effect.gen(function* () {
    yield* Effect.provide(
      collect,
      Layer.provide(Grpo.layerLoop({ maxSteps: 3, numGenerations: 2, numIterations: 3 }), groups)
    )
    return (yield* MockLearner.History).objectives.map(({ rows }) => rows)
  }).pipe(Effect.provide(mocks()))

it.effect("a batch's rows are built once, and have the sampler's figures once the adapter has changed", () =>
  Effect.gen(function* () {
    const [first, second, third] = yield* rowsOver(local)
    expect(third[0]).toBe(second[0])
    expect(second[0].sampled).toHaveLength(first[0].tokens.length)
    expect(first[0]).not.toHaveProperty("sampled")
  })
)

it.effect("a Layer that replaces the advantages or the groups is obeyed", () =>
  Effect.gen(function* () {
    const [usual] = yield* rowsOver(local)
    const changing = (change) =>
      rowsOver(wrapped((inner) => ({ gradient: (...given) => inner.gradient(...change(...given)) })))
    const [negated] = yield* changing((groups, advantages, options) => [
      groups,
      advantages.map((own) => own.map((value) => -value)),
      options
    ])
    expect(usual[0].advantage).not.toBe(0)
    expect(negated.map(({ advantage }) => -advantage)).toEqual(usual.map(({ advantage }) => advantage))
    const [swapped] = yield* changing(([group], ...rest) => [
      [{ ...group, trajectories: group.trajectories.toReversed() }],
      ...rest
    ])
    expect(swapped.map(({ tokens }) => tokens)).toEqual(usual.map(({ tokens }) => tokens).toReversed())
  })
)

it.effect.each([
  [{ step: 0 }, "finished"],
  [{ step: 1 }, "failed"],
  [{ step: 1, evaluation: true }, "finished"],
  [{ step: 0, evaluation: false }, "failed"]
])("with no reward, an episode of the plan %j is %s", ([kind, ending]) =>
  Groups.use((groups) =>
    Effect.gen(function* () {
      const [task] = yield* groups.tasks
      const [{ trajectories }] = yield* groups.play([
        { ...kind, group: 0, task, size: 2, settings: defaultsOf(playSettings) }
      ])
      expect(trajectories.map((one) => one.ending)).toEqual([ending, ending])
    })
  ).pipe(Effect.provide(Layer.provide(local, mocks({ reward: Reward.layer(() => null) }))))
)

it.effect("an evaluation's plans say so, during training and alone", () =>
  Effect.gen(function* () {
    const seen = []
    const watched = wrapped((inner) => ({ play: (plans) => (seen.push(plans[0].evaluation), inner.play(plans)) }))
    yield* Effect.provide(collect, Layer.provide(Grpo.layerLoop({ maxSteps: 1, evalHoldout: 1 }), watched))
    expect(seen.splice(0)).toEqual([true, undefined, true])
    yield* Effect.provide(Evaluation.runOnGroups({ name: "alone" }), watched)
    expect(seen).toEqual([true, true, true, true])
  }).pipe(Effect.provide(mocks()))
)
