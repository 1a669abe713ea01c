/** The commands on what people already have, from a folder that has installed nothing. */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { isRunning, official, own } from "../../packages/mcp/test/support.ts"
import { byLength, chatServer, textOf } from "../support/chatServer.ts"
import { newPath, readRows, startCli, tinyModel } from "../support/cli.ts"

const folder = newPath("project")
const files = {
  "sums.csv": "problem,solution\n1 + 1?,2\n999 + 1?,1000\n3 + 4?,7\n",
  "length.mjs": "export default ({ reply, row }) => (reply.length + row.problem.length) % 2",
  "wrote.js": 'import { existsSync } from "node:fs"\nexport default ({ dir }) => Number(existsSync(`${dir}/a`))',
  "gym.ts": `export default {
    splits: { train: [{ word: "red" }, { word: "blue" }] },
    prompt: () => [{ role: "system", content: "Be kind." }, { role: "user", content: "Guess." }],
    tools: [{ name: "hint", description: "", parameters: { type: "object" }, handler: (_: object, { task }) => task.word }],
    onReply: (reply: string) => (reply === "1,000" ? "Again." : { reward: 1, finished: true })
  }`,
  "files.json": JSON.stringify({ mcpServers: { files: official("filesystem", "{dir}") } }),
  "awkward.json": JSON.stringify({ mcpServers: { a: own("awkward") } }),
  "mix.yaml": "sums: { tasks: sums.csv, prompt_field: problem, reward: length.mjs, weight: 2 }\ngym: { env: ./gym.ts }"
}
mkdirSync(join(folder, "tmp"), { recursive: true })
for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)

const start = (line: string, env = {}) => startCli(line.split(" "), env, folder)
const run = async (line: string) => {
  const { status, stderr, stdout } = await start(line).result
  if (status !== 0) throw new Error(stderr)
  return stdout
}
const sums = "--tasks sums.csv --prompt-field problem"

it("eval takes a table with a reward and a judge, and a conversation in a module", async () => {
  const [agent, judge] = await Promise.all([
    chatServer(({ messages }) => (messages.length > 2 ? "Done." : "1,000")),
    chatServer(byLength)
  ])
  const evaluate = `eval --model m --base-url ${agent.url} --num-generations 2`
  const [table, conversation] = await Promise.all([
    run(`${evaluate} ${sums} --reward number --answer-field solution --judge j --judge-url ${judge.url} --out e1`),
    run(`${evaluate} --env ./gym.ts --system Brief. --out e2`)
  ])
  expect(table).toMatch(/outcome 0.333 .*, reward 0.833, over 6 episodes of 3 tasks/)
  expect(conversation).toContain("outcome 1.000")
  const { messages } = readRows(folder, "e2/trajectories.jsonl")[0]
  expect(messages.map(textOf)).toEqual(["Brief.\n\nBe kind.", "Guess.", "1,000", "Again.", "Done."])
})

it("train takes a mix, evaluates each environment, and resumes", async () => {
  const train = `train --mix mix.yaml --out mix`
  const settings =
    "--tasks-per-step 3 --num-generations 2 --max-completion-length 4 --eval-holdout 1 --lr-scheduler-type constant"
  await run(`${train} --model ${await tinyModel()} --system Hi ${settings} --max-steps 1`)
  await run(`${train} --resume --max-steps 2`)
  const steps = readRows(folder, "mix/metrics.jsonl")
  expect(steps.map((step) => [step["environments/sums/episodes"], step["environments/gym/episodes"]])).toEqual([
    [4, 2],
    [4, 2]
  ])
  const rows = readRows(folder, "mix/trajectories.jsonl")
  expect(rows.every(({ messages }) => messages[0].content.startsWith("Hi"))).toBe(true)
  expect(
    rows.filter(({ environment }) => environment.name === "sums").every(({ outcome, reward }) => outcome === reward)
  ).toBe(true)
  const { after } = JSON.parse(readFileSync(join(folder, "mix/eval.json"), "utf8"))
  expect(after.by_environment).toMatchObject({ sums: { tasks: 1, pass_at_k: {} }, gym: { tasks: 1 } })
})

it("tools, call and eval take MCP servers, and the first two a module", async () => {
  const write = { name: "write_file", arguments: { path: "a", content: "" } }
  const { url } = await chatServer(({ messages }) => (messages.length > 1 ? "Done." : write))
  const [listed, called, hinted, evaluated] = await Promise.all([
    run("tools --mcp files.json --json"),
    run("call --mcp files.json list_allowed_directories"),
    run("call --env ./gym.ts --index 1 hint"),
    run(
      `eval --model m --base-url ${url} ${sums} --num-tasks 1 --num-generations 2 --mcp files.json --reward wrote.js --out e3`
    )
  ])
  expect(JSON.parse(listed)).toHaveLength(14)
  expect([called, hinted, evaluated]).toEqual([
    expect.stringContaining("effect-grpo-mcp-"),
    "blue\n",
    expect.stringContaining("outcome 1.000")
  ])
})

it("no server and no folder outlives a run that is killed", async () => {
  const { requests, url } = await chatServer(({ messages }) => ({
    name: messages.length > 1 ? "slow" : "pids",
    arguments: {}
  }))
  const evaluation = start(
    `eval --model m --base-url ${url} ${sums} --num-generations 1 --mcp awkward.json --reward wrote.js --out e4`,
    {
      TMPDIR: join(folder, "tmp")
    }
  )
  await vi.waitFor(() => expect(requests).toHaveLength(6), 60_000)
  const pids = requests.flatMap(({ messages }) => (messages[2] ? textOf(messages[2]).match(/\d+/g).map(Number) : []))
  expect(pids.filter(isRunning)).toHaveLength(6)
  await evaluation.signalGroup("SIGKILL")
  const left = () => [pids.filter(isRunning), readdirSync(join(folder, "tmp")).filter((name) => name.includes("mcp"))]
  await vi.waitFor(() => expect(left()).toEqual([[], []]), 20_000)
})

it("a missing field is named before the model is looked for", async () => {
  const { stderr } = await start("train --model no/such --tasks sums.csv --reward number --out r").result
  expect(stderr).toContain("sums.csv, line 2: the row has no prompt, messages or question, only problem, solution")
})
