/** What a run folder keeps for the report, beside its results. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { MockChat } from "effect-grpo/testing"
import { DryRun, Grpo, RunFolder } from "effect-grpo/train"
import { readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { mocks, outage, temporaryFolder } from "./support.ts"

const rowsOf = (folder: string, log: string) =>
  readFileSync(join(folder, `${log}.jsonl`), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))

const world = {
  policy: { turns: [MockChat.call("look", {}), MockChat.call("answer", {})] },
  environment: {
    tools: {
      look: () => ({ text: "No such file.", isError: true, reward: 0.25 }),
      answer: () => ({ finished: true, reward: 1 })
    },
    setup: (_, session) => (session === 3 ? Effect.fail(outage) : Effect.void)
  },
  reward: Reward.layerWeighted({
    judge: {
      scoreGroup: (episodes, { explain }) =>
        episodes.map(({ calls }, place) => (explain(place, `${calls.length} calls`), 1))
    }
  })
}

it.live("calls, reasons, warnings and held-out episodes are kept, and a resume repeats none", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const settings = {
      maxSteps: 4,
      numGenerations: 2,
      evalHoldout: 1,
      evalSteps: 2,
      saveSteps: 2,
      prefetchSessions: false
    }
    const train = (own) =>
      Effect.provide(
        Trainer.use(({ steps }) => Stream.runDrain(steps)),
        Grpo.layer(settings).pipe(Layer.provide(RunFolder.layer(folder, { resume: true })), Layer.provide(mocks(own)))
      )
    yield* train(world)
    expect(rowsOf(folder, "trajectories").at(-1)).toMatchObject({
      reasons: { judge: "2 calls" },
      calls: [
        { name: "look", reward: 0.25, error: "No such file." },
        { name: "answer", reward: 1 }
      ]
    })

    rmSync(join(folder, "checkpoints/step-4"), { recursive: true })
    yield* train({ ...world, environment: { tools: world.environment.tools } })
    expect(rowsOf(folder, "held_out").map(({ evaluation, step }) => `${evaluation} ${step}`)).toEqual(
      ["before 0", "step-2 2", "after 4"].flatMap((name) => [name, name])
    )
    const diagnostics = rowsOf(folder, "diagnostics")
    expect(diagnostics.filter(({ warning }) => warning?.includes("The server went away"))).toHaveLength(1)
    const looks = diagnostics.flatMap(({ tools = [] }) => tools).filter(({ name }) => name === "look")
    expect(looks.reduce((sum, { calls }) => sum + calls, 0)).toBe(4 * 2 - 1 + 3 * 2)
  })
)

it.effect("a dry run gives the very prompt that an episode starts with, and the steps that a run would take", () =>
  Effect.gen(function* () {
    const settings = { system: "Be brief.", numGenerations: 2, evalHoldout: 1 }
    const overview = yield* DryRun.overview(settings)
    const steps = yield* Effect.provide(
      Trainer.use(({ steps }) => Stream.runCollect(steps)),
      Grpo.layer(settings)
    )
    expect([overview.settings.maxSteps, overview.heldOut.length]).toEqual([steps.length, 1])
    const [{ mask, task, tokens, tools }] = steps[0].trajectories
    expect(yield* DryRun.prompt(task, settings.system)).toMatchObject({
      tools,
      tokens: tokens.slice(0, mask.indexOf(1))
    })
  }).pipe(Effect.provide(mocks()))
)
