import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { testTickets, trainTickets } from "../../packages/demo/src/tickets.ts"
import { adapterOf } from "../support/adapters.ts"
import { cli, newPath, readRows, startCli } from "../support/cli.ts"

const namesOn = ({ text }) => text.split(", ").map((field) => field.split(": ")[1])

it("no name or place beats chance, and held-out tickets name other people", () => {
  for (const tickets of [trainTickets, testTickets]) {
    const sizes = (key) => new Set(Object.values(Object.groupBy(tickets, key)).map(({ length }) => length))
    expect(sizes(({ owner }) => owner).size).toBe(1)
    expect(sizes((ticket) => namesOn(ticket).indexOf(ticket.owner))).toEqual(new Set([tickets.length / 3]))
  }
  expect(new Set(trainTickets.flatMap(namesOn)).isDisjointFrom(new Set(testTickets.flatMap(namesOn)))).toBe(true)
})

const out = newPath("run")

it("the offline demo learns by GRPO, prints no noise, and says where its adapter is", async () => {
  const { stderr, stdout: printed } = await cli("demo", "--offline", "--out", out)
  const useful = /^(warning: No GPU|Running on|Memory plan|Loading weights|(SFT|GRPO|Evaluation \(\w+\)) \d+\/)/
  expect(stderr.split("\n").filter((line) => line && (!useful.test(line) || /-0\.0+\b/.test(line)))).toEqual([])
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

it("a demo that is stopped in its warm start and again in GRPO resumes to the same adapter", async () => {
  const stopped = newPath("stopped")
  for (const [until, ...flags] of [
    ["| loss", "--offline"],
    ["| outcome", "--offline", "--resume"]
  ]) {
    const demo = startCli(["demo", "--out", stopped, ...flags])
    await demo.waitFor("stderr", until)
    expect((await demo.interrupt()).status).toBe(130)
  }
  expect((await cli("demo", "--offline", "--out", stopped)).stderr).toContain("Continue its run with --resume")
  const { status, stderr } = await cli("demo", "--out", stopped, "--resume")
  expect([status, stderr.match(/^warning: (?!No GPU).*/gm)]).toEqual([0, null])
  expect(adapterOf(join(stopped, "adapter"))).toEqual(adapterOf(join(out, "adapter")))
  expect(readRows(stopped, "held_out.jsonl")).toEqual(readRows(out, "held_out.jsonl"))
})
