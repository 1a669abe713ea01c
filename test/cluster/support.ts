import { expect } from "@effect/vitest"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll } from "vitest"
import { startPostgres } from "../../packages/bench/src/cluster/postgres.ts"
import { adapterOf, distance } from "../support/adapters.ts"
import { readRows } from "../support/cli.ts"

export const postgres = await startPostgres()
afterAll(postgres.remove)

/** What two runs that agree to the bit have in common. */
export const bitsOf = (run: string) =>
  ["adapter/adapter_model.safetensors", "trajectories.jsonl", "eval.json"].map((name) =>
    readFileSync(join(run, name), "latin1")
  )

/** For runs that add their gradients in different orders: the same episodes, and an adapter within 1% of the update. */
export const expectSameRun = (run: string, reference: string, start: string) => {
  const episodes = (folder: string) => readRows(folder, "trajectories.jsonl").map((row) => ({ ...row, logprobs: [] }))
  expect(episodes(run)).toEqual(episodes(reference))
  const logprobs = (folder: string) =>
    Float32Array.from(readRows(folder, "trajectories.jsonl").flatMap((row) => row.logprobs))
  expect(distance(logprobs(run), logprobs(reference))).toBeLessThan(1e-2)
  const [own, theirs] = [run, reference].map((folder) => adapterOf(join(folder, "adapter")))
  const share = distance(own, theirs) / distance(theirs, adapterOf(start))
  console.log(`The adapters differ by ${share.toExponential(1)} of the update.`)
  expect(share).toBeLessThan(0.01)
}
