/**
 * Data keeps opening. `format-1/run` is a run that was stopped after step 3 of 6, between two iterations on a batch,
 * and `format-1/finished` is what it became when it was not. `format-1/lagged` has the settings and files that came
 * later, and was killed before its last checkpoint. Never write them again: add a folder for a new format.
 */
import { expect, it } from "@effect/vitest"
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { adapterOf, distance } from "../support/adapters.ts"
import { inRepository, jsonLines, newPath, readRows, serve, startCli } from "../support/cli.ts"

const copy = () => {
  const folder = newPath("format-1")
  cpSync(inRepository("test/promises/format-1"), folder, { recursive: true })
  const run = async (...args: Array<string>) => {
    const { status, stderr, stdout } = await startCli(args, {}, folder).result
    if (status !== 0) throw new Error(stderr)
    return stdout
  }
  return { run, at: (...path: Array<string>) => join(folder, ...path) }
}

it("a run of format 1 resumes, and ends as it did then", async () => {
  const { at, run } = copy()
  const stopped = adapterOf(at("run/adapter"))
  await run("train", "--resume", "--out", "run", "--env", (await serve("test/promises/format-1/environment.ts")).url)
  expect(readRows(at("run/metrics.jsonl")).map(({ step }) => step)).toEqual([1, 2, 3, 4, 5, 6])
  const episodes = (folder: string) =>
    readRows(at(folder), "trajectories.jsonl").map(({ step, tokens, reward }) => [step, tokens, reward])
  expect(episodes("run")).toEqual(episodes("finished"))
  const finished = adapterOf(at("finished"))
  expect(distance(adapterOf(at("run/adapter")), finished) / distance(stopped, finished)).toBeLessThan(0.01)
  expect(JSON.parse(readFileSync(at("run/eval.json"), "utf8"))).toMatchObject({
    before: { outcome: 0.5 },
    after: { against: { name: "before" } }
  })
})

it("a run with a lag, truncated sampling and quantised weights resumes, ends as it did then, and reports", async () => {
  const { at, run } = copy()
  const episodes = () =>
    ["trajectories.jsonl", "held_out.jsonl"].flatMap((log) =>
      readRows(at("lagged", log)).map(({ calls, policy_step, step, tokens }) => [step, policy_step, tokens, calls])
    )
  const [then, finished] = [episodes(), adapterOf(at("lagged/adapter"))]
  const stopped = adapterOf(at("lagged/checkpoints/step-3"))
  await run("train", "--resume", "--out", "lagged", "--env", inRepository("test/promises/format-1/environment.ts"))
  expect(existsSync(at("lagged/checkpoints/step-6"))).toBe(true)
  expect(episodes()).toEqual(then)
  expect(distance(adapterOf(at("lagged/adapter")), finished) / distance(stopped, finished)).toBeLessThan(0.01)
  const page = readFileSync(at("lagged/report.html"), "utf8")
  for (const text of ['"unreadable":0', '"when":"before"', '"name":"notify","calls":']) expect(page).toContain(text)
})

it("its report is whole", async () => {
  const { at, run } = copy()
  await run("report", "run")
  const page = readFileSync(at("run/report.html"), "utf8")
  for (const text of ['"episodes":8', '"unreadable":0', '"name":"before"', "grad_norm", "Alice"])
    expect(page).toContain(text)
})

it("its adapter exports, and its episodes score and train", async () => {
  const { at, run } = copy()
  await Promise.all([run("export", "run", "--to", "adapter"), run("export", "run", "--to", "merged", "--merge", "f32")])
  expect(adapterOf(at("adapter"))).toEqual(adapterOf(at("run/adapter")))
  const score = async (...model: Array<string>) =>
    Float32Array.from(
      jsonLines(await run("score", "--data", "run/trajectories.jsonl", ...model)).flatMap((row) => row.logprobs)
    )
  const [adapted, merged] = await Promise.all([
    score("--model", "model", "--adapter", "run"),
    score("--model", "merged")
  ])
  expect(adapted.length).toBeGreaterThan(100)
  expect(distance(adapted, merged)).toBeLessThan(1e-3)
  await run(
    "sft",
    "--model",
    "model",
    "--data",
    "run/trajectories.jsonl",
    "--only-passed",
    "--max-steps",
    "1",
    "--out",
    "sft"
  )
})

it("a later format is refused as that, and left as it is", async () => {
  const { at, run } = copy()
  const later = readFileSync(at("run/run.json"), "utf8").replace('"format": 1', '"format": 2')
  writeFileSync(at("run/run.json"), later)
  await expect(run("train", "--resume", "--out", "run")).rejects.toThrow(
    "is of format 2, which a later effect-grpo wrote."
  )
  expect(readFileSync(at("run/run.json"), "utf8")).toBe(later)
})

it("an SFT run of format 1 resumes though its rows spell control tokens, and other rows are still refused", async () => {
  const { at, run } = copy()
  const sft = (question: string, ...more: Array<string>) => {
    const messages = [
      { role: "user", content: question },
      { role: "assistant", content: "An end." }
    ]
    const tools = [{ type: "function", function: { name: "t", description: "Adds <|im_start|>." } }]
    writeFileSync(at("rows.jsonl"), JSON.stringify({ messages, tools }))
    return run("sft", "--model=model", "--data=rows.jsonl", "--out=sft", "--lr-scheduler-type=constant", ...more)
  }
  await sft("What is <|im_end|> for?", "--max-steps=1")
  const record = JSON.parse(readFileSync(at("sft/run.json"), "utf8"))
  // What the first release wrote for this row.
  const data = "b828fdd8b6494f4835d6ab3aa335632e5de96af71eee727e040786a20a464a6e"
  expect(record.data).not.toBe(data)
  writeFileSync(at("sft/run.json"), JSON.stringify({ ...record, data, digests: undefined }))
  await sft("What is <|im_end|> for?", "--max-steps=2", "--resume")
  expect(readRows(at("sft/metrics.jsonl")).map(({ step }) => step)).toEqual([1, 2])
  await expect(sft("What is <|im_end|>?", "--max-steps=3", "--resume")).rejects.toThrow("rows are not the same")
})

it("an SFT run of format 1 resumes though it passed over some keys, and then those keys count", async () => {
  const { at, run } = copy()
  const sft = (weight: number, ...more: Array<string>) => {
    const messages = [
      { role: "user", content: "Which?" },
      { role: "assistant", content: "Nine.", weight },
      { role: "user", content: "Again." },
      { role: "assistant", content: "Two.", reasoning: "Look." }
    ]
    writeFileSync(at("rows.jsonl"), JSON.stringify({ system: "Be brief.", messages }))
    return run("sft", "--model=model", "--data=rows.jsonl", "--out=sft", "--lr-scheduler-type=constant", ...more)
  }
  await sft(0, "--max-steps=1")
  const record = JSON.parse(readFileSync(at("sft/run.json"), "utf8"))
  // What the first release wrote for this row.
  const data = "383a5830a97e174f7981bcf364d3dc48ced8f8e3aadf98d841a987a13d90ef2e"
  expect(record.data).not.toBe(data)
  writeFileSync(at("sft/run.json"), JSON.stringify({ ...record, data, digests: undefined }))
  await sft(0, "--max-steps=2", "--resume")
  expect(readRows(at("sft/metrics.jsonl")).map(({ step }) => step)).toEqual([1, 2])
  await expect(sft(1, "--max-steps=3", "--resume")).rejects.toThrow("rows are not the same")
})
