import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Logger } from "effect"
import { TestClock } from "effect/testing"
import { Chat, Json, Reward } from "effect-grpo"
import { MockChat, MockEnvironment, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import type { Grpo } from "effect-grpo/train"
import { seeded } from "../../../test/support/random.ts"
import { mocks, outage, train, type World } from "./support.ts"

const { call, decode, encode, endToken } = MockChat

const tools: Record<string, MockEnvironment.Tool> = {
  look: () => ({ text: "a table" }),
  tip: (input) => ({ text: "thanks", reward: input.get("value") as number }),
  dump: () => ({ text: "x".repeat(500) }),
  done: () => ({ text: "bye", finished: true }),
  crash: () => Effect.fail(outage)
}

const play = (turns: ReadonlyArray<string>, settings: Grpo.Settings = {}, world: World = {}) =>
  Effect.gen(function* () {
    const [step] = yield* train(settings)
    return {
      trajectory: step.trajectories[0],
      metrics: step.metrics,
      chat: yield* Chat,
      samples: (yield* MockPolicy.History).samples.filter((sample) => sample.key.episode === 0),
      sent: (yield* MockEnvironment.Sessions).calls.map((sent) => sent.name),
      objectives: (yield* MockLearner.History).objectives
    }
  }).pipe(Effect.provide(mocks({ environment: { tools }, ...world, policy: { turns, ...world.policy } })))

describe("endings", () => {
  it.effect("stops on finished, and sends no later call of that turn", () =>
    Effect.gen(function* () {
      const { sent, trajectory } = yield* play([[call("look"), call("done"), call("look")].join("\n")])
      assert.strictEqual(trajectory.ending, "finished")
      assert.deepStrictEqual(sent.toSorted(), ["done", "done", "look", "look"])
      assert.deepStrictEqual(trajectory.messages.at(-1), { role: "tool", name: "done", content: "bye" })
      assert.strictEqual(trajectory.tokens.at(-1), endToken)
    })
  )

  it.effect("a turn without a call is a reply, with outcome 0", () =>
    Effect.gen(function* () {
      const { trajectory } = yield* play([call("look"), "It is a table."])
      assert.deepInclude(trajectory, { ending: "replied", outcome: 0, reward: 0 })
    })
  )

  it.effect("the outcome is the last reward given, even when that is 0 or a later call gives none", () =>
    Effect.gen(function* () {
      for (const last of [0, 0.25]) {
        const { trajectory } = yield* play([call("tip", { value: 1 }), call("tip", { value: last }), call("done")])
        assert.strictEqual(trajectory.outcome, last)
      }
    })
  )

  it.effect("after the last round the model may reply, but its calls are not run", () =>
    Effect.gen(function* () {
      const settings = { maxToolCallingIterations: 2 }
      const looping = yield* play([call("look")], settings)
      assert.strictEqual(looping.trajectory.ending, "turn_limit")
      assert.lengthOf(looping.trajectory.calls, 2)
      const replying = yield* play([call("look"), call("look"), "Done."], settings)
      assert.strictEqual(replying.trajectory.ending, "replied")
    })
  )

  it.effect("a malformed or unknown call goes back to the model", () =>
    Effect.gen(function* () {
      const { metrics, samples, sent, trajectory } = yield* play(["CALL look {oops", call("nope"), call("done")])
      assert.strictEqual(trajectory.ending, "finished")
      assert.include(samples[1].context, "tool: The arguments are not a JSON object.")
      assert.include(samples[2].context, "tool: There is no tool nope.")
      assert.notInclude(sent, "look")
      assert.deepInclude(metrics, { "tools/call_frequency": 3, "tools/failure_frequency": 2 / 3 })
    })
  )

  it.effect("an outage makes the episode failed, keeps what it had, and logs the cause", () =>
    Effect.gen(function* () {
      const logged: Array<unknown> = []
      const [step] = yield* train().pipe(Effect.provide(Logger.layer([Logger.make((log) => logged.push(log.message))])))
      const failed = step.trajectories[1]
      assert.deepInclude(failed, { ending: "failed", outcome: null, reward: null, advantage: 0, error: outage })
      assert.include(decode(failed.tokens), call("crash"))
      assert.lengthOf(logged, 1)
      assert.include(String(logged[0]), outage.message)
    }).pipe(
      Effect.provide(
        mocks({ environment: { tools }, policy: { turns: ({ key }) => call(key.episode === 1 ? "crash" : "done") } })
      )
    )
  )
})

describe("the token budget", () => {
  it.effect("covers sampled and tool tokens together", () =>
    Effect.gen(function* () {
      const { metrics, trajectory } = yield* play([call("look"), "y".repeat(99)], { maxCompletionLength: 60 })
      assert.deepInclude(trajectory, { ending: "token_limit", clipped: true })
      assert.strictEqual(trajectory.tokens.length - trajectory.mask.indexOf(1), 60)
      assert.strictEqual(metrics["tokens/sampled"] + metrics["tokens/tool"], 120)
      assert.strictEqual(metrics["completions/clipped_ratio"], 1)
      assert.notProperty(metrics, "completions/mean_terminated_length")
    })
  )

  it.effect("the calls of a turn that was cut off are not run, while those of one that just fits are", () =>
    Effect.gen(function* () {
      const cut = yield* play([call("done")], { maxCompletionLength: call("done").length })
      assert.strictEqual(cut.trajectory.ending, "token_limit")
      assert.isEmpty(cut.sent)
      const fits = yield* play([call("done")], { maxCompletionLength: call("done").length + 1 })
      assert.strictEqual(fits.trajectory.ending, "finished")
    })
  )

  it.effect("a result that overflows the budget or the context ends the episode, and adds no tokens", () =>
    Effect.gen(function* () {
      const byBudget = yield* play([call("dump")], { maxCompletionLength: 100 })
      const byContext = yield* play([call("dump")], {}, { policy: { contextLength: 300 } })
      for (const { trajectory } of [byBudget, byContext]) {
        assert.deepInclude(trajectory, { ending: "token_limit", clipped: false })
        assert.strictEqual(trajectory.mask.at(-1), 1)
      }
    })
  )

  it.effect("a prompt that fills the context fails the run, and one token of room is enough", () =>
    Effect.gen(function* () {
      const length = (yield* play(["Hi."])).trajectory.mask.indexOf(1)
      const error = yield* Effect.flip(play(["Hi."], {}, { policy: { contextLength: length } }))
      assert.deepInclude(error, { _tag: "ContextOverflow", tokens: length, limit: length })
      const { trajectory } = yield* play(["Hi."], {}, { policy: { contextLength: length + 1 } })
      assert.lengthOf(trajectory.tokens, length + 1)
    })
  )
})

describe("tokens", () => {
  it.effect("a word sampled letter by letter stays letters, in the next context and in the training row", () =>
    Effect.gen(function* () {
      const { chat, objectives, samples, trajectory } = yield* play(
        [`table\n${call("look")}`, call("done")],
        {},
        { chat: { words: ["table"] } }
      )
      const start = trajectory.mask.indexOf(1)
      const letters = encode("table")
      assert.deepStrictEqual(encode(samples[1].context).slice(start, start + 5), letters)
      assert.deepStrictEqual(objectives[0].rows[0].tokens.slice(start, start + 5), letters)
      assert.deepStrictEqual(
        trajectory.logprobs.slice(start, start + 5),
        letters.map((token) => MockPolicy.logprob(token))
      )
      const rendered = yield* chat.demonstration(trajectory.messages, trajectory.tools)
      assert.lengthOf(rendered.tokens, trajectory.tokens.length - 4)
    })
  )

  it.effect("two tool rounds equal the whole render, with the end token trained and the newline not", () =>
    Effect.gen(function* () {
      const { chat, trajectory } = yield* play([call("look"), `${call("look")}\n${call("look")}`, "Done."])
      const { logprobs, mask, tokens } = trajectory
      assert.deepStrictEqual({ tokens, mask }, yield* chat.demonstration(trajectory.messages, trajectory.tools))
      const end = tokens.indexOf(endToken, mask.indexOf(1))
      assert.deepStrictEqual([decode([tokens[end + 1]]), mask[end], mask[end + 1]], ["\n", 1, 0])
      assert.deepStrictEqual(
        logprobs.map((logprob) => Number(logprob !== 0)),
        mask
      )
    })
  )

  it.effect("every trained token has exactly the context that it was sampled in", () =>
    Effect.gen(function* () {
      const { samples, trajectory } = yield* play([`<think>hm</think>\n${call("look")}`, call("look"), "Done."])
      const starts = trajectory.mask.flatMap((bit, at) => (bit === 1 && trajectory.mask[at - 1] === 0 ? [at] : []))
      assert.deepStrictEqual(
        starts.map((start) => decode(trajectory.tokens.slice(0, start))),
        samples.map((sample) => sample.context)
      )
    })
  )

  it.effect("each episode is offered its own task's tools, and arguments keep their spelling", () =>
    Effect.gen(function* () {
      const [step] = yield* train({ tasksPerStep: 2 })
      for (const { task, tokens } of step.trajectories) {
        assert.deepStrictEqual(decode(tokens).match(/(?<=offer: )\S+/g), ["done", `read.${task.index}`])
      }
      const [sent] = (yield* MockEnvironment.Sessions).calls
      assert.strictEqual(Json.stringify(sent.arguments), '{"z":1.0,"2":"é/<"}')
    }).pipe(
      Effect.provide(
        mocks({
          environment: { tasks: 2, tools: (task) => ({ done: tools.done, [`read.${task.index}`]: tools.look }) },
          policy: { turns: ['CALL done {"z":1.0,"2":"é/<"}'] }
        })
      )
    )
  )
})

describe("sessions and sequences are released", () => {
  const tenEpisodes = { numGenerations: 10, maxSteps: 2, maxToolCallingIterations: 2 }
  const world = (overrides: World, look = tools.look) =>
    mocks({ environment: { slots: 2, tools: { look } }, policy: { turns: [call("look")] }, ...overrides })

  const assertReleased = Effect.fnUntraced(function* (steps: number, ending: string) {
    const { counts } = yield* MockEnvironment.Sessions
    assert.strictEqual(counts.open, 0)
    assert.isAtLeast(counts.total, 10)
    assert.isEmpty((yield* MockPolicy.History).open)
    const stored = (yield* MockRunStore.Contents).steps.flatMap((step) => step.trajectories)
    assert.deepStrictEqual(
      stored.map((trajectory) => trajectory.ending),
      Array.from({ length: 10 * steps }, () => ending)
    )
  })

  it.effect("at the turn limit", () =>
    train(tenEpisodes).pipe(Effect.andThen(assertReleased(2, "turn_limit")), Effect.provide(world({})))
  )

  it.effect("at the token limit", () =>
    train({ ...tenEpisodes, maxCompletionLength: 20 }).pipe(
      Effect.andThen(assertReleased(2, "token_limit")),
      Effect.provide(world({}))
    )
  )

  it.effect("when the reward function throws", () => {
    let scored = 0
    const reward = Reward.layer(() => {
      if (++scored > 12) throw new Error("no rubric")
      return 0
    })
    return Effect.gen(function* () {
      const error = yield* Effect.flip(train(tenEpisodes))
      assert.deepInclude(error, { _tag: "RewardError", reason: "Failed" })
      assert.include(error.message, "no rubric")
      yield* assertReleased(1, "turn_limit")
    }).pipe(Effect.provide(world({ reward })))
  })

  it.effect("on interruption, which also keeps the last step's adapter", () => {
    const stuck = Deferred.makeUnsafe<void>()
    let calls = 0
    const look = () => (++calls > 20 ? Effect.andThen(Deferred.succeed(stuck, undefined), Effect.never) : {})
    return Effect.gen(function* () {
      const fiber = yield* Effect.forkChild(train(tenEpisodes))
      yield* Deferred.await(stuck)
      yield* Fiber.interrupt(fiber)
      yield* assertReleased(1, "turn_limit")
      assert.lengthOf((yield* MockRunStore.Contents).adapters, 2)
    }).pipe(Effect.provide(world({}, look)))
  })
})

it.effect("all of a step's episodes run at once, and tool delays change nothing", () =>
  Effect.gen(function* () {
    const run = Effect.fnUntraced(function* (delaySeed: number) {
      const random = seeded(delaySeed)
      const finishOrder: Array<number> = []
      const tip: MockEnvironment.Tool = (input) =>
        Effect.sleep(random.int(1, 1000)).pipe(
          Effect.map(() => finishOrder.push(input.get("value") as number)),
          Effect.as({ text: "ok", reward: input.get("value") as number })
        )
      const turns = ({ key, turn }: MockPolicy.Cue) =>
        turn > key.episode ? "Done." : call("tip", { value: key.step + key.group / 2 + key.episode / 8 })
      const context = yield* Layer.build(mocks({ environment: { tools: { tip } }, policy: { turns } }))
      return yield* Effect.gen(function* () {
        const fiber = yield* Effect.forkChild(train({ maxSteps: 3, numGenerations: 4, tasksPerStep: 3 }))
        yield* TestClock.adjust("1 minute")
        const trajectories = (yield* Fiber.join(fiber)).map((step) => step.trajectories)
        assert.strictEqual((yield* MockEnvironment.Sessions).counts.peak, 12)
        const { objectives } = yield* MockLearner.History
        return { finishOrder, result: { trajectories, objectives, adapters: (yield* MockRunStore.Contents).adapters } }
      }).pipe(Effect.provideContext(context))
    })
    const [a, b] = [yield* run(1), yield* run(2)]
    assert.notDeepEqual(a.finishOrder, b.finishOrder)
    assert.deepStrictEqual(a.result, b.result)
  })
)
