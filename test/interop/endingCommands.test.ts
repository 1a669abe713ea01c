/** How commands end: by a signal, a deadline or an error, and what they leave behind. */
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { peakOfEval } from "../../packages/bench/src/soak/evalMemory.ts"
import { soakServer } from "../../packages/bench/src/soak/server.ts"
import { until } from "../../packages/ors/test/support.ts"
import { cli, inRepository, newPath, readRows, serve, start, startCli, tinyModel } from "../support/cli.ts"

/** Where the software driver is, which another HOME would hide. */
const cache =
  process.env.EFFECT_GRPO_HOME ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "effect-grpo")

const count = (text: string, word: string) => text.split(word).length - 1

const setUp = Effect.gen(function* () {
  const hang = newPath("hang")
  writeFileSync(hang, "")
  const server = startCli(["serve", inRepository("test/support/hanging.ts"), "--port", "0"], { HANG: hang })
  const env = (yield* Effect.promise(() => server.waitFor("stdout", "\n"))).trim()
  const { url } = yield* soakServer({ tasks: 0, share: 0, resultLength: 0 })
  const out = newPath("run")
  const evaluate = (...more: Array<string>) =>
    startCli(["eval", "--env", env, "--base-url", url, "--out", out, ...more], { OPENAI_API_KEY: undefined })
  return { hang, out, evaluate, said: (word: string) => count(server.output.stderr, `${word}\n`) }
})
const usual = ["--model", "m", "--num-generations", "2"]

it.live.each(["SIGINT", "SIGHUP", "SIGQUIT"])(
  "%s closes every session and keeps the episodes, and --resume finishes",
  (signal) =>
    Effect.gen(function* () {
      const { evaluate, hang, out, said } = yield* setUp
      const first = evaluate(...usual)
      const log = join(out, "trajectories.jsonl")
      yield* Effect.promise(() => first.waitFor("stderr", "for the tool work"))
      yield* until(() => said("hanging") === 2 && existsSync(log) && count(readFileSync(log, "utf8"), "\n") === 6)
      expect((yield* Effect.promise(() => first.signalGroup(signal))).status).toBe(130)
      yield* until(() => said("closed") === 8)
      expect(readRows(log)).toHaveLength(6)

      rmSync(hang)
      const { status, stderr, stdout } = yield* Effect.promise(() => evaluate("--resume").result)
      expect([status, stdout, stderr]).toEqual([
        0,
        expect.stringContaining("8 finished"),
        expect.not.stringContaining("warning")
      ])
      expect([said("opened"), readRows(log).map(({ group }) => group)]).toEqual([10, [0, 0, 1, 1, 2, 2, 3, 3]])
    })
)

it.live("--tool-timeout ends a hung call by name, and spares one of a second", () =>
  Effect.gen(function* () {
    const { evaluate, out } = yield* setUp
    const { status, stderr } = yield* Effect.promise(() => evaluate(...usual, "--tool-timeout", "4").result)
    expect([status, count(stderr, "warning: The tool work timed out after 4s")]).toEqual([0, 2])
    expect(readRows(out, "trajectories.jsonl").map(({ outcome }) => outcome)).toEqual([1, 1, 1, 1, 1, 1, 0, 0])
  })
)

it("--setup-timeout ends a set-up by name", async () => {
  const { url } = await serve("test/support/stalled.ts")
  const { status, stderr } = await cli("call", "--env", url, "--setup-timeout", "0.5", "any")
  expect([status, stderr]).toEqual([1, expect.stringContaining("The set-up of task 0 timed out after 500ms")])
})

it("an uncaught exception runs a program's finalizers, and fails it", async () => {
  const { status, stdout } = await start("test/support/throwing.ts", []).result
  expect([status, stdout]).toEqual([1, expect.stringMatching(/released[^]*from a timer/)])
})

it.live("eval holds no episode: 320 MB of results pass through a heap of 200", () =>
  Effect.map(peakOfEval(64, ["--max-old-space-size=200"]), (bytes) => expect(bytes).toBeGreaterThan(0))
)

it("a config's ~ is the home folder, and a resume refuses changed weights and another adapter", async () => {
  const [model, { url }] = await Promise.all([tinyModel(), serve("test/support/alice.ts")])
  const home = dirname(model)
  const run = (...args: Array<string>) =>
    startCli([...args, "--env", url], { HOME: home, EFFECT_GRPO_HOME: cache }, home).result
  const small = "model: ~/model\nnum_generations: 2\nmax_completion_length: 4\nnum_tasks: 1\n"
  writeFileSync(join(home, "train.yaml"), `${small}out: ~/x\nmax_steps: 1\n`)
  writeFileSync(join(home, "eval.yaml"), `${small}out: ~/y\nadapter: ~/x\n`)
  expect((await run("train", "train.yaml")).stdout).toBe(`${join(home, "x/adapter")}\n`)
  const evaluated = await run("eval", "eval.yaml")
  expect(await run("eval", "--resume", "--out=~/y")).toMatchObject({ status: 0, stdout: evaluated.stdout })
  expect(existsSync(join(home, "~"))).toBe(false)

  // A bit of the exponent. The lowest bit would make a zero subnormal, which a device reads as zero.
  const changeLastValue = (path: string) => {
    const bytes = readFileSync(path)
    writeFileSync(path, bytes.fill(bytes.at(-1)! ^ 1, bytes.length - 1))
  }
  changeLastValue(join(home, "x/adapter/adapter_model.safetensors"))
  expect((await run("eval", "--resume", "--out=~/y")).stderr).toContain("the model's adapter has changed")
  changeLastValue(join(model, "model.safetensors"))
  expect(await run("train", "--resume", "--out=~/x")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("the model's weights are not the same")
  })
})

it("a run that skipped an update ends with status 1, and its adapter", async () => {
  const [model, data, out] = [await tinyModel(), newPath("rows.jsonl"), newPath("run")]
  writeFileSync(data, '{"tokens": [1, 2, 3], "mask": [0, 1, 1]}')
  const { status, stderr, stdout } = await cli(
    "sft",
    "--model",
    model,
    "--data",
    data,
    "--out",
    out,
    "--lora-alpha",
    "1e30"
  )
  expect([status, stdout]).toEqual([1, `${join(out, "adapter")}\n`])
  expect(stderr).toMatch(/ComputeError: 3 of the run's 3 updates were skipped/)
})
