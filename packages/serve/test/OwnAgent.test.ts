import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { Agent, ComputeError, Json, Reward, Trainer } from "effect-grpo"
import { OwnAgent } from "effect-grpo/serve"
import { MockChat, MockLearner, MockPolicy } from "effect-grpo/testing"
import { DataFile, Grpo, LocalGroups, RunFolder, Tasks } from "effect-grpo/train"
import { readFileSync } from "node:fs"
import { vi } from "vitest"
import { newPath, readRows } from "../../../test/support/cli.ts"
import { seeded } from "../../../test/support/random.ts"
import { withWarnings } from "../../../test/support/warnings.ts"
import { isRunning } from "../../mcp/test/support.ts"
import { adding, addTool, clientOf, mocks, user } from "./support.ts"

const task = { index: 0, spec: Json.object({ id: 7 }) }
const options = { key: { seed: 1, step: 1, group: 0, episode: 0 }, temperature: 0.7, maxCompletionLength: 100 }

const playing = (
  agent: Layer.Layer<Agent, unknown, unknown>,
  policy: MockPolicy.Options<unknown> = { turns: adding }
) =>
  Effect.gen(function* () {
    const played = yield* (yield* Agent).play(task, options)
    const { open, samples } = yield* MockPolicy.History
    expect(open.size).toBe(0)
    return { ...played, samples, sequences: [...(played.earlierSequences ?? []), played] }
  }).pipe(Effect.provide(Layer.provideMerge(agent, mocks(policy))))

/** The agent is given a function that takes messages, and gives the next. */
const asking = (run: (ask, input: OwnAgent.Input) => Promise<unknown>, more?: OwnAgent.Options) =>
  OwnAgent.layer(async (input) => {
    const ask = async (messages, fields = {}) =>
      (await clientOf(input).chat.completions.create({ model: input.model, messages, tools: [addTool], ...fields }))
        .choices[0].message
    return (await run(ask, input)) as number
  }, more)

const resultOf = (turn, content = "3") => ({ role: "tool", tool_call_id: turn.tool_calls[0].id, content })
const trained = ({ mask, tokens }) =>
  MockChat.decode(tokens.map((token, at) => (mask[at] ? token : 0))).match(/[^\0]+/g)
const firstTurn = `${adding({ context: "" })}¶`

it.live("a request that extends an exchange keeps its sampled ids, however the client has spelt them", () =>
  Effect.gen(function* () {
    const agent = asking(async (ask, { task }) => {
      const turn = await ask([user("Add.")])
      const call = { ...turn.tool_calls[0], function: { name: "add", arguments: '{ "\\u0061": 1e0, "b": 2 }' } }
      await ask([user("Add."), { role: "assistant", content: `${turn.content}\n`, tool_calls: [call] }, resultOf(turn)])
      return task.id
    })
    const played = yield* playing(agent)
    expect(played).toMatchObject({
      ending: "finished",
      outcome: 7,
      calls: [{ name: "add", text: "3" }],
      sequences: { length: 1 }
    })
    expect(MockChat.decode(played.tokens)).toContain(
      `user: Add.¶\nassistant: ${firstTurn}\ntool: 3¶\nassistant: It is 3.¶`
    )
    expect(trained(played)).toEqual([firstTurn, "It is 3.¶"])
    expect(played.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"])
    // The second request went on with the open sequence.
    expect(played.samples.map(({ turn }) => turn)).toEqual([0, 1])
  })
)

it.live("a turn that was cut short is ended by a token that is not trained", () =>
  Effect.gen(function* () {
    const agent = asking(async (ask) => {
      const turn = await ask([user("a")], { max_tokens: 2 })
      await ask([user("a"), turn, user("b")], { stop: "ll" })
      return 1
    })
    const played = yield* playing(agent, { turns: ["Hello"] })
    expect([MockChat.decode(played.tokens).split("user: a¶\n")[1], trained(played)]).toEqual([
      "assistant: He¶\nuser: b¶\nassistant: Hell",
      ["He", "Hell"]
    ])
  })
)

it.live("whatever an agent does with its history, every sampled token is trained once, in its own context", () =>
  Effect.gen(function* () {
    let most = 0
    for (let seed = 0; seed < 12; seed++) {
      const random = seeded(seed)
      const agent = asking(async (ask) => {
        const histories = [[user("Go.")]]
        for (let round = 0; round < 5; round++) {
          const chosen = Array.from({ length: random.int(1, 3) }, () => {
            const history = random.pick(histories)
            return random.pick([
              history,
              history,
              history.slice(-2),
              [user(`Sub-task ${round}.`)],
              history.with(-1, user("Edited."))
            ])
          })
          const turns = await Promise.all(chosen.map((history) => ask(history, { n: random.int(1, 2) })))
          histories.push(...chosen.map((history, at) => [...history, turns[at], user("More.")]))
        }
        return 0
      })
      const say = ({ context }) => `T${context.length % 7}`
      const { samples, sequences } = yield* playing(agent, { turns: say })
      const found = sequences.flatMap(({ mask, tokens }) =>
        [...mask.join("").matchAll(/1+/g)].map(({ 0: { length }, index }) =>
          MockChat.decode(tokens.slice(0, index + length))
        )
      )
      expect(found.sort()).toEqual(samples.map((cue) => `${cue.context}${say(cue)}¶`).sort())
      expect(new Set(samples.map(({ salt }) => salt)).size).toBe(samples.length)
      most = Math.max(most, sequences.length)
    }
    expect(most).toBeGreaterThan(5)
  })
)

it.live("an episode with several sequences counts once in its group, is one row, and is data for sft", () =>
  Effect.gen(function* () {
    let episodes = 0
    const agent = asking(async (ask) => {
      const reward = episodes++ % 2
      const turn = await ask([user("Add.")], { temperature: 0, top_p: 0.5 })
      if (reward === 1) await ask([turn, resultOf(turn)], { temperature: 0 })
      return reward
    })
    const out = newPath("run")
    const Training = Grpo.layerLoop({ maxSteps: 1, numGenerations: 2, temperature: 0.7, lossType: "grpo" }).pipe(
      Layer.provide(LocalGroups.layer),
      Layer.provide([
        agent,
        Tasks.layerRows([{ id: 1 }], { forAgent: true }),
        Reward.layerOutcome,
        RunFolder.layer(out)
      ]),
      Layer.provideMerge([mocks({ turns: adding }), MockLearner.layer()])
    )
    const run = Effect.all([
      Trainer.use(({ steps }) => Stream.runCollect(steps)),
      MockLearner.History,
      MockPolicy.History
    ])
    const { value, warnings } = yield* withWarnings(Effect.provide(run, Training))
    const [[{ metrics }], { objectives }, { samples }] = value
    expect(warnings).toEqual([expect.stringContaining("The agent sets temperature and top_p")])
    expect(samples.map(({ temperature }) => temperature)).toEqual([0.7, 0.7, 0.7])
    expect(objectives[0].rows.map(({ advantage }) => Math.sign(advantage))).toEqual([-1, 1, 1])
    expect(metrics).toMatchObject({
      outcome: 0.5,
      "endings/finished": 2,
      "completions/max_length": firstTurn.length + 9
    })
    // Each episode's mean is its advantage, and they cancel.
    expect(metrics.loss).toBeCloseTo(0, 9)
    expect(readRows(out, "trajectories.jsonl").map((row) => row.earlier_sequences?.length)).toEqual([undefined, 1])
    expect(
      (yield* Stream.runCollect(DataFile.sftRows(`${out}/trajectories.jsonl`, { minOutcome: 1 }))).map(trained)
    ).toEqual([[firstTurn], ["It is 3.¶"]])
  })
)

it.live.each([
  [
    (ask, { apiKey }) => ask([user("a")]).then(() => Promise.reject(new Error(`Bad ${apiKey}`))),
    "The agent threw: Bad <redacted>."
  ],
  [(ask) => ask([user("a")]).then(() => "1"), 'The agent gave "1", which is not a finite number.'],
  [(ask) => ask([user("a")]).then(() => NaN), "The agent gave NaN, which is not a finite number."],
  [(ask) => ask([user("a".repeat(9000))]), expect.stringContaining("maximum context length")],
  [() => Promise.resolve(1), expect.stringContaining("without an answer from the model")]
])("a function that goes wrong is a failed episode: %#", ([run, message]) =>
  Effect.map(playing(asking(run)), (played) =>
    expect(played).toMatchObject({ ending: "failed", outcome: null, error: { message } })
  )
)

it.live("at the deadline the signal aborts, the sequence closes and the key stops working", () =>
  Effect.gen(function* () {
    let input
    const agent = asking((ask, given) => ((input = given), ask([user("a")])), { timeout: 500 })
    yield* Effect.gen(function* () {
      expect((yield* (yield* Agent).play(task, options)).error.message).toBe("The agent did not end in 0.5 seconds.")
      expect([input.signal.aborted, (yield* MockPolicy.History).open.size]).toEqual([true, 0])
      yield* Effect.promise(() => expect(clientOf(input).models.list()).rejects.toMatchObject({ status: 401 }))
    }).pipe(Effect.provide(Layer.provideMerge(agent, mocks({ before: { sample: () => Effect.never } }))))
  })
)

it.live("the device's failure ends the run, even if the agent catches it", () =>
  Effect.gen(function* () {
    const lost = new ComputeError({ reason: "DeviceLost", message: "Lost.", remedy: "Restart." })
    expect(
      yield* Effect.flip(
        playing(
          asking((ask) => ask([user("a")]).catch(() => 0)),
          { before: { sample: () => lost } }
        )
      )
    ).toBe(lost)
  })
)

describe("a command", () => {
  const script = `const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key, OPENAI_MODEL: model } = process.env
    const content = model + require("fs").readFileSync(0, "utf8")
    fetch(url + "/chat/completions", { method: "POST", headers: { authorization: "Bearer " + key }, body: JSON.stringify({ messages: [{ role: "user", content }] }) })`
  const ask = `"${process.execPath}" -e '${script}'`

  it.live("gets the row and its variables, and prints its reward last", () =>
    Effect.map(
      playing(OwnAgent.layerCommand(`${ask}; printf 'Done.\\n -2.5e-1 \\r\\n\\n'`, { model: "m" })),
      (played) => expect(played).toMatchObject({ outcome: -0.25, messages: [user('m{"id":7}\n'), {}] })
    )
  )

  it.live.each([
    [
      "printf 'Traceback (most recent call last):\\n  File x\\nKeyError: 1\\n' >&2; echo 1; exit 3",
      "ended with status 3: KeyError: 1."
    ],
    ["kill -9 $$", "ended with SIGKILL."],
    ["echo 1; echo True", 'printed "True" as its last line, which is not a number.'],
    ["true", "printed no reward."]
  ])("%s is a failed episode", ([command, message]) =>
    Effect.map(playing(OwnAgent.layerCommand(command)), ({ error }) =>
      expect(error.message).toBe(`The agent ${message}`)
    )
  )

  it.live.each(["exit 1", "wait"])("leaves no process behind after %s", (ending) =>
    Effect.gen(function* () {
      const file = newPath("pid")
      const played = yield* playing(
        OwnAgent.layerCommand(`trap '' TERM; sleep 100 & echo $! > ${file}; ${ending}`, { timeout: 2000 })
      )
      expect(played.ending).toBe("failed")
      yield* Effect.promise(() => vi.waitUntil(() => !isRunning(Number(readFileSync(file, "utf8"))), 10_000))
    })
  )
})
