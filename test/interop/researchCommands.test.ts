/** Evaluating, resuming and reporting, from the command line. */
import { beforeAll, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Gpu } from "effect-grpo"
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { gpu } from "../../packages/model/test/support.ts"
import { babble } from "../support/babble.ts"
import { writeModel } from "../support/babbleModel.ts"
import { cli, newPath, readRows, serve, startCli, succeed, tinyModel } from "../support/cli.ts"
import { warmStart } from "../support/warmStart.ts"

const config = newPath("config.yaml")
const trained = newPath("trained")
const weights = (folder: string) => readFileSync(join(folder, "adapter", "adapter_model.safetensors")).toString("hex")
let model: string
let url: string

beforeAll(async () => {
  ;[model, { url }] = await Promise.all([tinyModel(), serve("test/support/alice.ts")])
  const warm = await warmStart(model)
  const settings =
    "max_steps: 30\nlearning_rate: 1e-3\nnumGenerations: 4\nmax-completion-length: 16\non_reply: {action: end}"
  writeFileSync(config, `model_name_or_path: ${model}\nenv: ${url}\nadapter: ${warm}\n${settings}\n`)
})

it("Ctrl-C checkpoints, and --resume needs only the environment to end as an unbroken run does", async () => {
  await succeed("train", config, "--out", trained)
  const out = newPath("run")
  const running = startCli(["train", config, "--out", out])
  await running.waitFor("stderr", "outcome")
  expect((await running.interrupt()).status).toBe(130)
  const { step } = readRows(out, "metrics.jsonl").at(-1)
  expect(step).toBeLessThan(30)
  expect(readdirSync(join(out, "checkpoints")).sort()).toEqual(["step-0", `step-${step}`])
  expect(existsSync(join(out, "report.html"))).toBe(true)

  expect((await cli("train", config, "--out", out)).stderr).toContain("Continue its run with --resume")
  const refused = await cli("train", config, "--out", out, "--resume", "--learning-rate", "0.5")
  expect(refused).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("learning_rate was 0.001 and is now 0.5")
  })
  await succeed("train", "--resume", "--out", out, "--env", url)
  expect(weights(out)).toBe(weights(trained))
  expect(readRows(out, "trajectories.jsonl")).toEqual(readRows(trained, "trajectories.jsonl"))
})

it("eval compares an adapter with its base, and sft learns from the episodes that passed", async () => {
  const out = newPath("eval")
  const ran = await cli("eval", config, "--out", out, "--adapter", join(trained, "adapter"))
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("Now the base model plays the same tasks.") })
  expect(ran.stdout).toMatch(/^base: outcome 0\.\d+ \(95% interval .*pass@4.*^adapter: .*against base: \+[01]\.\d+/ms)
  const { adapter, base } = JSON.parse(readFileSync(join(out, "eval.json"), "utf8"))
  expect(adapter).toMatchObject({
    episodes: 24,
    against: { tasks: 6, difference: expect.closeTo(adapter.outcome - base.outcome, 9) }
  })
  const rows = readRows(out, "trajectories.jsonl")
  const passed = rows.filter(({ outcome }) => outcome === 1)
  expect([rows.length, passed.length]).toEqual([48, Math.round(24 * (adapter.pass_at_k[1] + base.pass_at_k[1]))])

  const warm = newPath("warm")
  await succeed(
    "sft",
    "--model",
    model,
    "--data",
    join(out, "trajectories.jsonl"),
    "--only-passed",
    "--batch-size",
    "48",
    "--max-steps",
    "1",
    "--out",
    warm
  )
  expect(passed.length).toBeLessThan(48)
  expect(readRows(warm, "metrics.jsonl")[0]["tokens/trained"]).toBe(
    passed.flatMap(({ mask }) => mask.filter(Boolean)).length
  )
  expect(await succeed("report", trained, out, warm)).toBe(`${join(trained, "report.html")}\n`)
})

it.live("a lost device is a typed error, and the last checkpoint resumes", () =>
  Effect.gen(function* () {
    const [folder, whole, out] = [writeModel(newPath("model")), newPath("whole"), newPath("run")]
    const settings = { maxSteps: 5, saveSteps: 2, learningRate: 1e-2 }
    const losing = Gpu.use(({ handle }) =>
      babble(folder, out, settings, { each: (step) => step === 3 && handle.gpu.destroy() })
    )
    expect(yield* Effect.flip(Effect.provide(losing, gpu))).toMatchObject({
      _tag: "ComputeError",
      reason: "DeviceLost"
    })
    expect(readdirSync(join(out, "checkpoints")).sort()).toEqual(["step-0", "step-2"])
    yield* Effect.provide(
      Effect.all([babble(folder, whole, settings), babble(folder, out, settings, { resume: true })]),
      gpu
    )
    expect(weights(out)).toBe(weights(whole))
  })
)
