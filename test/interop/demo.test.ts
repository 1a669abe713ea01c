import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { testTickets, trainTickets } from "../../packages/demo/src/tickets.ts"
import { newPath, readRows, succeed } from "../support/cli.ts"

const namesOn = ({ text }) => text.split(", ").map((field) => field.split(": ")[1])

it("no name or place beats chance, and held-out tickets name other people", () => {
  for (const tickets of [trainTickets, testTickets]) {
    const sizes = (key) => new Set(Object.values(Object.groupBy(tickets, key)).map(({ length }) => length))
    expect(sizes(({ owner }) => owner).size).toBe(1)
    expect(sizes((ticket) => namesOn(ticket).indexOf(ticket.owner))).toEqual(new Set([tickets.length / 3]))
  }
  expect(new Set(trainTickets.flatMap(namesOn)).isDisjointFrom(new Set(testTickets.flatMap(namesOn)))).toBe(true)
})

it("the offline demo learns by GRPO, and says where its adapter is", async () => {
  const out = newPath("run")
  const printed = await succeed("demo", "--offline", "--out", out)
  expect(printed).toMatch(/before GRPO \(outcome 0\).*read\(\{\}\).*after GRPO \(outcome 1\).*notify/s)
  expect(printed).toContain(`The adapter is in ${join(out, "adapter")}\n`)
  for (const run of [".", "warm-start"])
    expect(existsSync(join(out, run, "adapter/adapter_model.safetensors"))).toBe(true)

  const { after, before } = JSON.parse(readFileSync(join(out, "eval.json"), "utf8"))
  expect([before.episodes, after.episodes]).toEqual([72, 72])
  expect(before.outcome).toBeLessThan(0.45)
  expect(after.outcome - before.outcome).toBeGreaterThanOrEqual(0.3)
  expect(Math.max(...readRows(out, "metrics.jsonl").map((row) => row.logprob_gap))).toBeLessThan(1e-3)
})
