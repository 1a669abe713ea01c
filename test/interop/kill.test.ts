import { assert, expect, it } from "@effect/vitest"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { writeModel } from "../support/babbleModel.ts"
import { newPath, readRows, start } from "../support/cli.ts"
import { seeded } from "../support/random.ts"

/** Everything that a checkpoint must hold is in use, and every other checkpoint falls within a batch. */
const common = {
  maxSteps: 48,
  learningRate: 5e-3,
  lrSchedulerType: "cosine",
  warmupSteps: 4,
  numIterations: 2,
  beta: 0.05,
  dynamicSampling: true,
  numGenerations: 2,
  evalHoldout: 2,
  evalSteps: 6,
  saveSteps: 3
}

const untimed = (row: object) => Object.entries(row).filter(([name]) => !/^(time\/|step_time)/.test(name))
const endsInMidRow = (path: string) =>
  existsSync(path) &&
  readFileSync(path)
    .subarray(-1)
    .some((byte) => byte !== 10)

it.for([0, 3])(
  "with a lag of %i, a run that is killed 20 times ends as an unbroken one does, to the bit",
  async (maxStaleness, { annotate }) => {
    const settings = JSON.stringify({ ...common, maxStaleness })
    const model = writeModel(newPath("model"))
    const [whole, broken] = [newPath("whole"), newPath("broken")]
    const attempt = (out: string, how = "never", count = 0) =>
      start("test/support/dying.ts", [model, out, settings, how, String(count)]).result
    expect(await attempt(whole)).toMatchObject({ status: 0 })

    const random = seeded(7)
    const wrecks = { halfStaged: 0, halfLogged: 0 }
    for (let kill = 0; kill < 20; kill++) {
      const how = ["write", "write", "rename", "time"][kill % 4]!
      const count = kill === 0 ? 1 : random.int(1, { write: 60, rename: 22, time: 500 }[how]!)
      expect(await attempt(broken, how, count)).toMatchObject({
        status: null,
        stderr: expect.not.stringContaining("Error")
      })
      wrecks.halfStaged += Number(how === "write" && existsSync(join(broken, ".staging")))
      wrecks.halfLogged += Number(
        ["metrics.jsonl", "trajectories.jsonl"].some((log) => endsInMidRow(join(broken, log)))
      )
    }
    const reached = readdirSync(join(broken, "checkpoints"))
    await annotate(JSON.stringify({ ...wrecks, reached }))
    expect(Math.min(wrecks.halfStaged, wrecks.halfLogged)).toBeGreaterThan(1)
    expect(reached).not.toContain("step-3")
    expect(await attempt(broken)).toMatchObject({ status: 0 })

    for (const file of ["adapter/adapter_model.safetensors", "trajectories.jsonl", "eval.json", "run.json"]) {
      assert.isTrue(readFileSync(join(broken, file)).equals(readFileSync(join(whole, file))), file)
    }
    const metrics = readRows(whole, "metrics.jsonl")
    expect(readRows(broken, "metrics.jsonl").map(untimed)).toEqual(metrics.map(untimed))
    expect(metrics.map(({ step }) => step)).toEqual(Array.from({ length: 48 }, (_, at) => at + 1))
    expect(metrics.some((row) => row["groups/dropped"] > 0) && metrics.some(({ kl }) => kl > 0)).toBe(true)
    assert.sameMembers(readdirSync(broken, { recursive: true }), readdirSync(whole, { recursive: true }))
  }
)
