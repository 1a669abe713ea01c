/** examples/toolathlon against a gym of our own, always on the stand-in engine: a real one would pull the real gym. */
import { Effect, Exit, Scope } from "effect"
import { OrsServer } from "effect-grpo/ors"
import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { beforeAll, expect, it, onTestFinished } from "vitest"
import { inRepository, newPath, readRows, start } from "../support/cli.ts"
import { gym, type Session } from "./toolathlon/gym.ts"
import { config, warmModel } from "./toolathlon/model.ts"

let model: string
beforeAll(async () => void (model = await Effect.runPromise(warmModel(newPath("model")))))

const readJson = (...path: Array<string>) => JSON.parse(readFileSync(join(...path), "utf8"))

/** `engineFiles` is the engine's whole state: images, containers and their logs. */
const example = async (flags: Array<string>, engine = join(import.meta.dirname, "standIn.ts")) => {
  const [out, home] = [newPath("run"), newPath("engine")]
  mkdirSync(home)
  const env = { EFFECT_GRPO_ENGINE: engine, STAND_IN_HOME: home }
  const result = await start("examples/toolathlon/train.ts", ["--out", out, ...flags], env).result
  return { ...result, out, home, engineFiles: readdirSync(home) }
}

const serveGym = async (sessions: Array<Session>) => {
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  return (await Effect.runPromise(Scope.provide(OrsServer.serve(gym(sessions)), scope))).url
}

it("by URL: discovers at task 0, trains on the demonstration's reward, and reports the outcome apart", async () => {
  const sessions: Array<Session> = []
  const flags = ["--model", model, "--max-steps", "8", "--env", await serveGym(sessions)]
  const { engineFiles, out, status, stderr, stdout } = await example(flags)
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.any(String) })
  expect(engineFiles).toEqual([])

  expect(stdout).toContain("Tools: claim_done, python_execute, get_tool_details, call_tool\n")
  const [probe, ...played] = sessions
  expect(probe).toMatchObject({ task: 0, hasLooked: false, code: "" })
  expect(played.map(({ task }) => task).toSorted((a, b) => a - b)).toEqual(
    [0, 1, 2, 3].flatMap((id) => [id, id, id, id])
  )
  expect(sessions.filter(({ isOpen }) => isOpen)).toEqual([])

  const episodes = readRows(out, "trajectories.jsonl").map((row) => ({
    ...row,
    calls: row.messages.filter(({ role }) => role === "tool").length,
    session: played.find(({ workspace }) => row.messages[0].content.includes(workspace))!
  }))
  expect(new Set(episodes.map(({ session }) => session))).toEqual(new Set(played))
  for (const { calls, outcome, reward } of episodes) expect(reward).toBeCloseTo(outcome + 0.03 * Math.min(calls, 30), 9)
  // Passes and failures, on both sides of the cap.
  const seen = new Set(episodes.map(({ calls, ending, outcome }) => `${ending} ${outcome} ${calls}`))
  expect([...seen]).toEqual(expect.arrayContaining(["finished 1 3", "finished 1 33", "finished 0 3", "finished 0 33"]))

  const metrics = readRows(out, "metrics.jsonl")
  expect(metrics).toHaveLength(8)
  for (const { outcome, reward, step } of metrics) {
    const [first, second] = episodes.filter((episode) => episode.step === step)
    expect([outcome, reward]).toEqual([(first.outcome + second.outcome) / 2, (first.reward + second.reward) / 2])
    expect(stdout).toMatch(new RegExp(`^ +${step} +${outcome.toFixed(3)} +${reward.toFixed(3)} `, "m"))
  }
  expect(stdout).toMatch(/^ +step +outcome +reward /m)
  expect(stdout).toContain("for demonstration only")
  expect(stdout).toContain(episodes.at(-1).messages[0].content)

  expect(stdout).toContain(`The adapter is in ${join(out, "adapter")}\n`)
  const weights = readFileSync(join(out, "adapter", "adapter_model.safetensors"))
  const start = 8 + Number(weights.readBigUInt64LE())
  // B starts at zero.
  const trained = Object.entries(JSON.parse(weights.toString("utf8", 8, start)))
    .filter(([name]) => name.endsWith("lora_B.weight"))
    .map(([, { data_offsets: at }]) => weights.subarray(start + at[0], start + at[1]).some(Boolean))
  expect(new Set(trained)).toEqual(new Set([true]))
})

it("in a container: pulls, waits for health, trains with the notebook's settings and removes it", async () => {
  const { engineFiles, home, out, status, stderr } = await example(["--model", model, "--max-steps", "1"])
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.any(String) })
  expect(stderr).toMatch(/Pulling ghcr.io\/rycerzes\/toolathlon-gym:latest[^]*healthy[^]*GRPO 1\/1/)
  expect(readRows(out, "metrics.jsonl")).toMatchObject([{ "endings/finished": 2 }])

  const { environment, ...run } = readJson(out, "run.json")
  expect(environment).toMatchObject({ env_name: "toolathlongym", num_tasks: 4, task_tools_discovery_index: 0 })
  expect(run).toMatchObject({
    chat: { thinking: false },
    settings: { num_generations: 2, learning_rate: 1e-5, max_completion_length: 1024, max_tool_calling_iterations: 32 }
  })
  const adapter = readJson(out, "adapter", "adapter_config.json")
  expect(adapter).toMatchObject({ r: 16, lora_alpha: 16 })
  expect(adapter.target_modules.toSorted()).toEqual(["down", "gate", "k", "o", "q", "up", "v"].map((x) => `${x}_proj`))

  expect(readJson(home, `${environment.container_ids[0]}.state`).Running).toBe(false)
  expect(engineFiles.filter((name) => name.endsWith(".container"))).toEqual([])
})

/** A model that fails as soon as anything asks for its weights. */
const withoutWeights = (sizes = {}) => {
  const folder = newPath("model")
  mkdirSync(folder)
  writeFileSync(join(folder, "config.json"), JSON.stringify({ ...config, ...sizes }))
  return folder
}

it("without an engine, fails before it asks for the weights", async () => {
  const { out, status, stderr } = await example(["--model", withoutWeights()], newPath("absent"))
  expect([status, existsSync(out)]).toEqual([1, false])
  expect(stderr).toMatch(/^There is no container engine.*\nInstall Docker or Podman.*\n$/m)
})

it("with a model that cannot fit, fails before it pulls the image", async () => {
  const { engineFiles, status, stderr } = await example(["--model", withoutWeights({ vocab_size: 2 ** 36 })])
  expect([status, engineFiles]).toEqual([1, []])
  expect(stderr).toMatch(/ needs .*\nUse a smaller model.*\n$/)
})

it("./run example names the examples when it does not know one", () => {
  const { status, stderr } = spawnSync(inRepository("run"), ["example", "absent"], { encoding: "utf8" })
  expect(status).toBe(1)
  expect(stderr).toMatch(/Choose one of: .*toolathlon/)
})
