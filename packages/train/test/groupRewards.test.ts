/** Rewards that see a whole group, rewards in evaluations, conversations, and mixes. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Definition, HeldOut, NotScorable, Reward } from "effect-grpo"
import { MockChat, MockEnvironment, MockLearner, MockPipeline, MockRunStore } from "effect-grpo/testing"
import { AnswerReward, ChatAgent, Evaluation, Mix, Tasks } from "effect-grpo/train"
import { seeded } from "../../../test/support/random.ts"
import { taskOrder } from "../src/grpo/taskOrder.ts"
import { logsOf, mocks, quiet, train } from "./support.ts"

const world = (layers, turns) =>
  Layer.provideMerge(Layer.mergeAll(quiet, ...layers), MockPipeline.layer({ policy: { turns } }))
const two = Tasks.layerRows([{ prompt: "A" }, { prompt: "B" }])
const byEpisode = ({ key }) => String(key.episode)

it.effect("a group's reward gets its episodes in an order that the seed fixes, and each score finds its episode", () =>
  Effect.gen(function* () {
    const orderOf = Effect.fnUntraced(function* (seed: number) {
      let order
      const scoreGroup = (episodes) => (order = episodes.map(({ reply }) => Number(reply)))
      const reward = Reward.layerWeighted({ rank: { scoreGroup, weight: 2 }, flat: { score: () => 1 } })
      const [step] = yield* Effect.provide(train({ numGenerations: 6, seed }), world([two, reward], byEpisode))
      expect(step.trajectories.map(({ outcome }) => outcome)).toEqual([1, 3, 5, 7, 9, 11])
      return order.join()
    })
    const orders = yield* Effect.forEach([1, 1, 2], orderOf)
    expect([orders[0] === orders[1], orders[0] === orders[2], orders.includes("0,1,2,3,4,5")]).toEqual([
      true,
      false,
      false
    ])
  })
)

it.effect("a group that cannot be scored is left out, and a list of the wrong length ends the run", () =>
  Effect.gen(function* () {
    const run = (scoreGroup) =>
      Effect.provide(
        Effect.zip(train({ tasksPerStep: 2 }), MockLearner.History),
        world([two, Reward.layerWeighted({ judge: { scoreGroup } })], byEpisode)
      )
    const [[step], { objectives }] = yield* run(([{ row }]) =>
      row.prompt === "A" ? new NotScorable({ reason: "down" }) : [0, 1]
    )
    const ofA = step.trajectories.filter(({ task }) => task.index === 0)
    expect(ofA.map(({ ending, reward }) => [ending, reward])).toEqual([
      ["failed", null],
      ["failed", null]
    ])
    expect(objectives[0].rows).toHaveLength(2)
    expect((yield* Effect.flip(run(() => [1]))).message).toContain("a list of 2 numbers")
  })
)

it.effect("an evaluation gives the reward beside the outcome, and keeps the outcome if the reward fails", () =>
  Effect.gen(function* () {
    const evaluate = (score) =>
      Effect.provide(
        logsOf(Evaluation.run({ name: "a", numGenerations: 2 })),
        Layer.provideMerge(ChatAgent.layer, mocks({ reward: Reward.layer(score) }))
      )
    const [{ summary }] = yield* evaluate(({ outcome }) => outcome + 2)
    expect(Evaluation.describe("a", summary)).toMatch(/^a: outcome 0.500 .*, reward 2.500, over 8/)
    const [broken, logs] = yield* evaluate(() => Promise.reject(new Error("no key")))
    expect([broken.summary.outcome, broken.summary.reward, logs]).toEqual([
      0.5,
      undefined,
      [expect.stringContaining("no key")]
    ])
  })
)

it.effect("where an environment has no tool and no grader, the reward is the outcome", () => {
  const definition = Definition.make({ name: "plain", splits: { train: [{}] }, prompt: () => "Go." })
  return Effect.map(train({ dynamicSampling: true }), ([step]) =>
    expect(step.metrics).toMatchObject({ outcome: 0.5, "groups/dropped": 0 })
  ).pipe(Effect.provide(world([Definition.layer(definition), Reward.layer(({ reply }) => Number(reply))], byEpisode)))
})

it.effect("a user's turns carry no loss, and one who fails costs the episode and not its score", () => {
  const definition = Definition.make({
    name: "desk",
    splits: { train: [{}] },
    setup: () => ({ asked: 0 }),
    prompt: () => [
      { role: "user", content: "Hi." },
      { role: "assistant", content: "Earlier." },
      { role: "user", content: "Book." }
    ],
    onReply: (reply, { state }) => {
      if (reply === "2") throw new Error("The user is away.")
      return state.asked++ < 2 ? `Answer ${state.asked}.` : { reward: Number(reply), finished: true }
    }
  })
  return Effect.gen(function* () {
    const [{ trajectories }] = yield* train({ numGenerations: 3 })
    expect(trajectories.map(({ ending, outcome }) => [ending, outcome])).toEqual([
      ["finished", 0],
      ["finished", 1],
      ["failed", null]
    ])
    const { mask, messages, tokens } = trajectories[1]
    expect(messages.map(({ content }) => content)).toEqual([
      "Hi.",
      "Earlier.",
      "Book.",
      "1",
      "Answer 1.",
      "1",
      "Answer 2.",
      "1"
    ])
    expect(MockChat.decode(tokens)).toContain("Answer 2.")
    expect(MockChat.decode(tokens.filter((_, at) => mask[at] === 1))).toMatch(/^1\D*1\D*1\D*$/)
    expect(mask.filter(Boolean)).toHaveLength(6)
  }).pipe(Effect.provide(world([Definition.layer(definition)], byEpisode)))
})

it.effect("any stretch of a mix follows the weights, and each environment goes through its own epochs", () =>
  Effect.gen(function* () {
    const random = seeded(3)
    for (let round = 0; round < 30; round++) {
      const members = Array.from({ length: random.int(2, 4) }, (_, at) => ({
        name: `e${at}`,
        weight: random.pick([0.2, 1, 3]),
        size: random.int(1, 9)
      }))
      const tasks = members.flatMap(({ name, size, weight }) =>
        Array.from({ length: size }, (_, index) => ({ source: { name, weight, index } }))
      )
      const all = yield* taskOrder(tasks, round)(0, 600)
      const start = random.int(0, 500)
      const stretch = yield* taskOrder(tasks, round)(start, 100)
      expect(stretch).toEqual(all.slice(start, start + 100))
      for (const { name, size, weight } of members) {
        const own = (some) => some.filter(({ source }) => source.name === name)
        const share = weight / members.reduce((sum, one) => sum + one.weight, 0)
        expect(Math.abs(own(stretch).length - 100 * share)).toBeLessThan(members.length)
        expect(new Set(own(all).slice(0, size)).size).toBe(size)
      }
    }
  })
)

it.effect("each environment of a mix has its reward, its metrics and its evaluation", () => {
  const sums = Tasks.layerRows([0, 1, 2].map((n) => ({ prompt: `Sum ${n}`, answer: 0 })))
  const mix = Mix.layer({
    sums: {
      weight: 3,
      layer: Layer.mergeAll(sums, HeldOut.layer(sums), Reward.layerWeighted({ number: AnswerReward.make("number") }))
    },
    desk: { layer: Layer.merge(MockEnvironment.layer(), HeldOut.layer(MockEnvironment.layer({ tasks: 2 }))) }
  })
  const turns = (cue) => (cue.context.includes("Sum") ? byEpisode(cue) : MockChat.call("answer", { value: "yes" }))
  return Effect.gen(function* () {
    const [{ metrics }] = yield* train({ tasksPerStep: 4 })
    expect(metrics).toMatchObject({
      "environments/sums/episodes": 6,
      "environments/sums/outcome": 0.5,
      "environments/desk/episodes": 2,
      "environments/desk/outcome": 1,
      "rewards/sums/number/mean": 0.5
    })
    const { evaluations, run } = yield* MockRunStore.Contents
    expect(run.rewards).toEqual({ "sums/number": 1, "desk/outcome": 1 })
    expect(evaluations.get("after").byEnvironment).toMatchObject({
      sums: { outcome: 0.5, tasks: 3, against: { tasks: 3, difference: 0 } },
      desk: { outcome: 1, tasks: 2, against: { tasks: 2 } }
    })
  }).pipe(Effect.provide(world([mix], turns)))
})
