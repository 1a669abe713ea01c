/** An agent in Python, with OpenAI's client and nothing of ours, against the real model from the command line. */
import { execFileSync } from "node:child_process"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { beforeAll, expect, it } from "vitest"
import { largestDifference } from "../../packages/model/test/support.ts"
import { adapterOf } from "../support/adapters.ts"
import { inRepository, newPath, readRows, startCli, succeed, tinyModel } from "../support/cli.ts"
import { oracle } from "../support/oracle.ts"

const [tasks, warm] = [newPath("tasks.jsonl"), newPath("warm")]
const owners = ["Alice", "Maria"]
const script = inRepository("test/oracle/openai_agent.py")
const command = `${process.env.ORACLE_PYTHON} ${script}`
let model: string

/** The warm start teaches the calls, and notifies the ticket's owner a third of the time. */
beforeAll(async () => {
  model = await tinyModel()
  writeFileSync(tasks, owners.map((owner) => `${JSON.stringify({ owner })}\n`).join(""))
  const calling = (name: string, values: object) => ({
    role: "assistant",
    tool_calls: [{ function: { name, arguments: values } }]
  })
  const tools = ["notify", "read"].map((name) => ({ function: { name } }))
  const system = { role: "system", content: "ticket" }
  const rows = owners.flatMap((owner) =>
    [owner, "Tom", "Sarah"].flatMap((person) => {
      const rest = [calling("read", {}), { role: "tool", content: `owner: ${owner}` }]
      const completion = [calling("notify", { person })]
      return [
        { tools, messages: [system, { role: "user", content: "notify" }, ...rest, ...completion] },
        { tools, prompt: [system, ...rest], completion }
      ]
    })
  )
  const data = newPath("data.json")
  writeFileSync(data, JSON.stringify(rows))
  await succeed("sft", "--model", model, "--data", data, "--max-steps", "100", "--learning-rate", "1e-2", "--out", warm)
})

it.for([
  { name: "keeps its history", flag: "", sequences: 1 },
  { name: "drops its oldest messages", flag: "forgetful", sequences: 2 }
])("one that $name learns, and PyTorch repeats its steps", async ({ flag, sequences }, { annotate }) => {
  const [out, board] = [newPath("run"), newPath("board")]
  const settings =
    "--max-steps 11 --tasks-per-step 2 --num-generations 4 --learning-rate 1e-3 --max-completion-length 16"
  await succeed(
    "train",
    "--model",
    model,
    "--adapter",
    join(warm, "adapter"),
    "--tasks",
    tasks,
    "--agent-command",
    `${command} ${flag}`,
    "--out",
    out,
    "--tensorboard",
    board,
    ...settings.split(" ")
  )
  const [metrics, rows] = [readRows(out, "metrics.jsonl"), readRows(out, "trajectories.jsonl")]
  const outcomes = metrics.map(({ outcome }) => outcome)
  await annotate(JSON.stringify({ outcomes }))
  expect(rows).toHaveLength(88)
  expect(rows.filter(({ ending }) => ending !== "finished")).toEqual([])
  expect(outcomes[0]).toBeLessThan(0.7)
  expect(outcomes.slice(-3).reduce((sum, one) => sum + one) / 3).toBeGreaterThan(0.9)

  const partsOf = (row) => [...(row.earlier_sequences ?? []), row]
  for (const row of rows.filter(({ outcome }) => outcome === 1)) {
    expect(partsOf(row)).toHaveLength(sequences)
    expect(partsOf(row).flatMap(({ mask }) => mask.join("").match(/1+/g))).toHaveLength(2)
  }

  const { run } = await oracle("grpo_replay.py", { run: { folder: out, tokens: rows[0].tokens } })
  const sampled = largestDifference(
    rows.flatMap(partsOf).flatMap(({ logprobs }) => logprobs),
    run.steps.flatMap(({ logprobs }) => logprobs)
  )
  const norm = Math.max(
    ...run.steps.map(({ gradNorm }, at) => Math.abs(metrics[at].grad_norm - gradNorm) / (gradNorm || 1))
  )
  await annotate(JSON.stringify({ sampled, norm, adapter: run.difference / run.update }))
  expect(sampled).toBeLessThan(1e-3)
  expect(norm).toBeLessThan(1e-3)
  expect(run.difference).toBeLessThan(0.01 * run.update)

  const written: Record<string, Array<[number, number]>> = {}
  for (const { step, ...row } of metrics)
    for (const [tag, value] of Object.entries<number>(row)) (written[tag] ??= []).push([step, Math.fround(value)])
  expect(await oracle("tensorboard_read.py", board)).toEqual(written)
})

it("completes its streamed tool loop against serve", async () => {
  const server = startCli(["serve", "--adapter", warm, "--port", "0", "--api-key-variable", "KEY"], { KEY: "a-key" })
  const OPENAI_BASE_URL = (await server.waitFor("stdout", "\n")).trim()
  expect(OPENAI_BASE_URL).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/)
  const play = (OPENAI_API_KEY: string) =>
    execFileSync(process.env.ORACLE_PYTHON!, [script], {
      input: '{"owner": "Alice"}',
      encoding: "utf8",
      stdio: "pipe",
      env: { ...process.env, OPENAI_BASE_URL, OPENAI_API_KEY }
    })
  // It notifies the owner a third of the time.
  expect(Array.from({ length: 30 }).some(() => play("a-key").endsWith("\n1\n"))).toBe(true)
  expect(() => play("wrong")).toThrow(/AuthenticationError/)
  expect(await server.interrupt()).toMatchObject({ status: 130 })
})

it("a module is evaluated and trained, its best adapter survives a resume, and TensorBoard has each step once", async () => {
  const [out, evaluated] = [newPath("run"), newPath("eval")]
  const agent = ["--tasks", tasks, "--agent", inRepository("test/support/notifyingAgent.ts")]
  const common = ["--model", model, "--adapter", warm, "--max-completion-length", "16", ...agent]
  expect(await succeed("eval", ...common, "--num-generations", "4", "--out", evaluated)).toMatch(
    /base: outcome 0.000.*adapter: outcome 0\.[1-9].* over 8 episodes/s
  )

  const more = ["--eval-tasks", tasks, "--tensorboard", join(out, "board"), "--out", out]
  const settings = "--max-steps 3 --tasks-per-step 2 --learning-rate 1e-4 --lr-scheduler-type constant --eval-steps 2"
  await succeed("train", ...common, ...more, ...settings.split(" "))
  const read = (...path: Array<string>) => JSON.parse(readFileSync(join(out, ...path, "eval.json"), "utf8"))
  const highest = () => Object.entries(read()).reduce((best, one) => (one[1].outcome > best[1].outcome ? one : best))
  const [name, first] = highest()
  expect(read("best")).toEqual({ [name]: first })
  const before = adapterOf(join(out, "best"))
  await succeed("train", "--resume", ...agent, ...more, "--max-steps", "6")
  const [best] = Object.values(read("best"))
  expect(best.outcome).toBe(Math.max(first.outcome, highest()[1].outcome))
  expect(adapterOf(join(out, "best")).join() === before.join()).toBe(best.step === first.step)

  const scalars = await oracle("tensorboard_read.py", join(out, "board"))
  expect([scalars.outcome, scalars["eval/outcome"]].map((points) => points.map(([step]) => step))).toEqual([
    [1, 2, 3, 4, 5, 6],
    [0, 2, 3, 4, 6]
  ])

  const exported = newPath("exported")
  await succeed("export", join(out, "best"), "--to", exported)
  expect(readFileSync(join(exported, "README.md"), "utf8")).toContain(
    `| After step ${best.step} | ${best.outcome.toFixed(3)} |`
  )
})

it("chat reads piped lines, runs the tools and shows each call", async () => {
  const environment = inRepository("test/support/ticket.ts")
  const chat = startCli(["chat", warm, "--env", environment, "--system", "ticket", "--temperature", "0"])
  chat.stdin.end("notify\r\n\nnotify")
  const { status, stderr } = await chat.result
  expect(status).toBe(0)
  expect(
    stderr.match(
      /call: read \{\}\nresult: owner: Alice\ncall: notify \{"person":"\w+"\}\nresult: Done\. \(reward [01]\)\n/g
    )
  ).toHaveLength(2)

  const plain = startCli(["chat", "--model", model, "--seed", "1", "--max-tokens", "3"])
  plain.stdin.end("Hello\n")
  expect(await plain.result).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/.\n$/s),
    stderr: expect.stringContaining("cut short")
  })
})

it.for([
  ["--agent a.ts --env http://127.0.0.1:1", "--agent has no use without --tasks"],
  ["--tasks t --agent a.ts --agent-command b", "--agent-command has no use with --agent"],
  ["--tasks t --reward exact --agent-timeout 5", "--agent-timeout has no use without --agent"],
  ["--tasks t --agent a.ts --system Hi", "--system has no use with an agent"],
  ["--tasks t --agent a.ts --mcp m.json", "--mcp has no use with an agent"],
  ["--mix m.yaml --agent a.ts", "--agent has no use with --mix"],
  ["--tasks t --agent a.ts", "There is no file a.ts"]
])("train %s is refused", async ([flags, message]) => {
  const { status, stderr } = await startCli(["train", "--model", "none", "--out", newPath("run"), ...flags.split(" ")])
    .result
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)])
})
