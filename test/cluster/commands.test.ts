/** The real model on a real cluster, from the command line. Every worker and driver is a process. */
import { beforeAll, describe, expect, it } from "@effect/vitest"
import { execFileSync } from "node:child_process"
import { cpSync, globSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { vi } from "vitest"
import { freePort } from "../../packages/bench/src/freePort.ts"
import { byLength, chatServer } from "../support/chatServer.ts"
import { cli, inRepository, newPath, readRows, serve, start, startCli, succeed, tinyModel } from "../support/cli.ts"
import { warmStart } from "../support/warmStart.ts"
import { bitsOf, expectSameRun, postgres } from "./support.ts"

const [alone, onOne] = [newPath("alone"), newPath("one")]
const config = newPath("config.yaml")
const processes: Array<ReturnType<typeof startCli>> = []
let model: string, adapter: string, env: string

beforeAll(async () => {
  ;[model, { url: env }] = await Promise.all([tinyModel(), serve("test/cluster/slowAlice.ts")])
  adapter = await warmStart(model)
  const settings = {
    max_steps: 6,
    tasks_per_step: 3,
    num_generations: 4,
    num_iterations: 2,
    beta: 0.05,
    scale_rewards: "batch",
    eval_holdout: 2,
    learning_rate: 1e-3,
    max_completion_length: 16,
    save_steps: 2
  }
  writeFileSync(config, JSON.stringify({ model, env, adapter, ...settings }))
  await succeed("train", config, "--out", alone)
})

const launch = (...args: Array<string>) => processes[processes.push(startCli(args)) - 1]

/** For tests that wait for a lease to end. On a busy machine, a worker that compiles kernels can be lost under it too. */
const shortLease = 4

const cluster = async (count: number, lease = 120) => {
  const url = await postgres.create()
  const workers = Array.from({ length: count }, () => launch("worker", "--cluster", url))
  const train = (out: string, ...more: Array<string>) =>
    launch("train", config, "--out", out, "--cluster", url, "--cluster-lease", `${lease}`, ...more)
  await Promise.all(workers.map((worker) => worker.waitFor("stderr", "Joined")))
  return { url, workers, train, stop: () => Promise.all(workers.map((worker) => worker.interrupt())) }
}

const finished = async (driver: ReturnType<typeof startCli>) => {
  const { status, stderr } = await driver.result
  if (status !== 0) throw new Error(stderr)
  return stderr
}

/** The first worker to begin a group of that step. */
const playing = (workers: typeof processes, step: number) =>
  Promise.any(workers.map((worker) => worker.waitFor("stderr", `of step ${step}.`).then(() => worker)))

describe("with a lag", () => {
  const lag = ["--max-staleness", "2", "--num-iterations", "1", "--scale-rewards", "group", "--top-p", "0.95"]
  const reference = newPath("lagged")
  beforeAll(() => succeed("train", config, "--out", reference, ...lag))

  it.for([1, 3])(
    "%i workers give one process's run, to the bit, and play on while the driver updates",
    async (count) => {
      const { stop, train, workers } = await cluster(count)
      const out = newPath("run")
      expect(await finished(train(out, ...lag))).not.toContain("queued again")
      expect(bitsOf(out)).toEqual(bitsOf(reference))
      expect(readRows(out, "trajectories.jsonl").at(-1).policy_step).toBe(3)
      for (const row of readRows(out, "metrics.jsonl")) {
        expect(row.logprob_gap).toBeLessThan(1e-4)
        expect(row["time/idle"]).toBeLessThanOrEqual(row.step_time)
      }
      // No group was stopped by an update, and begun again.
      expect(workers.flatMap(({ output }) => output.stderr.match(/Playing group \d of step/g) ?? [])).toHaveLength(
        6 * 3
      )
      await stop()
    }
  )

  it("when a worker is killed, and then the driver", async () => {
    const { stop, train, url, workers } = await cluster(2, shortLease)
    const out = newPath("run")
    const driver = train(out, ...lag)
    await (await playing(workers, 3)).signalGroup("SIGKILL")
    workers.push(launch("worker", "--cluster", url))
    await playing(workers, 6)
    await driver.signalGroup("SIGKILL")
    expect(await finished(train(out, ...lag, "--resume"))).toMatch(/Resuming after step [24]/)
    expect(bitsOf(out)).toEqual(bitsOf(reference))
    await stop()
  })
})

describe("one seed gives one run", () => {
  it("on one worker, which may come after the driver", async () => {
    const { train, url } = await cluster(0)
    const driver = train(onOne)
    await driver.waitFor(
      "stderr",
      "Waiting for a worker. Start one with: effect-grpo worker --cluster postgres://trainer@"
    )
    const worker = launch("worker", "--cluster", url)
    await finished(driver)
    expectSameRun(onOne, alone, adapter)
    expect(readRows(onOne, "trajectories.jsonl")).toHaveLength(3 * 3 * 4)
    const [own, theirs] = [onOne, alone].map((run) => readRows(run, "metrics.jsonl"))
    expect(own.map(Object.keys)).toEqual(theirs.map(Object.keys))
    own.forEach((row, at) => {
      for (const name of ["loss", "grad_norm", "kl", "entropy"]) expect(row[name]).toBeCloseTo(theirs[at][name], 4)
    })
    await worker.waitFor("stderr", "The run has ended")
    expect((await worker.interrupt()).status).toBe(130)
  })

  it("on three, to the bit, and so does eval", async () => {
    const { stop, train, url, workers } = await cluster(3)
    const out = newPath("run")
    await finished(train(out))
    expect(bitsOf(out)).toEqual(bitsOf(onOne))
    for (const { output } of workers) expect(output.stderr).toContain("Playing group")

    const [here, there] = [newPath("eval"), newPath("eval")]
    const evaluate = [
      "eval",
      "--model",
      model,
      "--env",
      env,
      "--adapter",
      adapter,
      "--max-completion-length",
      "16",
      "--out"
    ]
    expect(await succeed(...evaluate, there, "--cluster", url)).toBe(await succeed(...evaluate, here))
    expect(readRows(there, "trajectories.jsonl")).toEqual(readRows(here, "trajectories.jsonl"))
    await stop()
  })

  it("when a worker is killed in the middle of a group, and another joins", async () => {
    const { stop, train, url, workers } = await cluster(2, shortLease)
    const out = newPath("run")
    const driver = train(out)
    await (await playing(workers, 3)).signalGroup("SIGKILL")
    workers.push(launch("worker", "--cluster", url))
    expect(await finished(driver)).toMatch(/Group \d of step 3 is queued again/)
    expect(bitsOf(out)).toEqual(bitsOf(onOne))
    expect(workers[2].output.stderr).toContain("of step 5.")
    await stop()
  })

  it("when the only worker is killed and restarted on the same port", async () => {
    const { url } = await cluster(0)
    const command = ["worker", "--cluster", url, "--port", `${await freePort()}`]
    const [first, out] = [launch(...command), newPath("run")]
    // With the default lease, it is back before the driver has missed it.
    const driver = launch("train", config, "--out", out, "--cluster", url)
    await (await playing([first], 3)).signalGroup("SIGKILL")
    const second = launch(...command)
    await finished(driver)
    expect(bitsOf(out)).toEqual(bitsOf(onOne))
    await second.interrupt()
  })

  it("when a worker is paused for longer than its lease, and continues", async () => {
    const { stop, train, workers } = await cluster(2, shortLease)
    const out = newPath("run")
    const driver = train(out)
    const paused = await playing(workers, 3)
    void paused.signalGroup("SIGSTOP")
    await driver.waitFor("stderr", "is queued again")
    // The other worker goes too, so the paused one must serve again, under an adapter that has moved on.
    await (await playing(workers, 5)).signalGroup("SIGKILL")
    void paused.signalGroup("SIGCONT")
    await finished(driver)
    expect(bitsOf(out)).toEqual(bitsOf(onOne))
    expect(paused.output.stderr).toMatch(/stood still for \d+ s.*of step 5/s)
    await stop()
  })

  it("when the driver is killed and resumed", async () => {
    const { stop, train, url, workers } = await cluster(2, shortLease)
    const out = newPath("run")
    const driver = train(out)
    await playing(workers, 3)
    await driver.signalGroup("SIGKILL")
    const said = await finished(launch("train", "--out", out, "--resume", "--env", env, "--cluster", url))
    expect(said).toContain("Resuming after step 2")
    expect(bitsOf(out)).toEqual(bitsOf(onOne))
    await stop()
  })

  it.each([0, 8])("when PostgreSQL is away for %i s", async (seconds) => {
    const { stop, train, workers } = await cluster(2, shortLease)
    const out = newPath("run")
    const driver = train(out)
    await playing(workers, 3)
    await postgres.stop()
    await setTimeout(1000 * seconds)
    await postgres.start()
    const said = await finished(driver)
    expect(seconds === 0 || said.includes("does not answer. The run goes on when it is back.")).toBe(true)
    expect(bitsOf(out)).toEqual(bitsOf(onOne))
    // The model stayed loaded.
    for (const { output } of workers) expect(output.stderr.match(/Setting up/g)).toHaveLength(1)
    await stop()
  })
})

it("turns away a worker whose weights differ in one bit, and says why at both ends", async () => {
  const other = newPath("model")
  cpSync(model, other, { recursive: true })
  const weights = readFileSync(join(other, "model.safetensors"))
  weights[weights.length - 4] ^= 1
  writeFileSync(join(other, "model.safetensors"), weights)
  const { train, url } = await cluster(0)
  const command = ["worker", "--cluster", url, "--port", `${await freePort()}`]
  const [worker, driver] = [launch(...command, "--model", other), train(newPath("run"))]
  const reason = "Its model differs from the driver's in: weights."
  await Promise.all([driver.waitFor("stderr", `is turned away. ${reason}`), worker.waitFor("stderr", reason)])
  await driver.waitFor("stderr", "Waiting for a worker: 1 is turned away.")
  expect(worker.output.stderr).not.toContain("Playing")
  await worker.signalGroup("SIGKILL")
  const corrected = launch(...command)
  await corrected.waitFor("stderr", "Playing")
  await Promise.all([corrected.interrupt(), driver.interrupt()])
})

it("plays a mix of a file's tasks with a judge and a conversation, named by relative paths, as one process does", async () => {
  const folder = newPath("project")
  const judge = await chatServer(byLength)
  const files = {
    "sums.csv": "question,answer\n1 + 1?,2\n2 + 2?,4",
    "odd.mjs": "export default ({ reply }) => reply.length % 2",
    "desk.mjs": `export default { splits: { train: [{}, {}] }, prompt: () => "Hi.", onReply: () => "Go on." }`,
    "mix.yaml": `sums: { tasks: sums.csv, reward: odd.mjs, judge: j, judge_url: "${judge.url}" }\ndesk: { env: desk.mjs }`
  }
  mkdirSync(folder)
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  const flags =
    "--mix mix.yaml --system Hi --max-steps 1 --tasks-per-step 2 --max-completion-length 24 --eval-holdout 1"
  const train = (...more: Array<string>) =>
    finished(startCli(["train", "--model", model, "--adapter", adapter, ...flags.split(" "), ...more], {}, folder))
  const { stop, url } = await cluster(1)
  await Promise.all([train("--out", "alone"), train("--out", "shared", "--cluster", url)])
  await stop()
  const episodes = (run: string) => readRows(folder, run, "trajectories.jsonl").map((row) => ({ ...row, logprobs: [] }))
  expect(episodes("shared")).toEqual(episodes("alone"))
  expect(Object.keys(episodes("shared")[0].rewards)).toEqual(["sums/odd", "sums/judge"])
})

it("plays an agent's command on a worker, in the driver's folder, and trains each of its sequences", async () => {
  const folder = newPath("project")
  mkdirSync(folder)
  const agent = `const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = process.env
    const ask = async (content) => {
      const request = { method: "POST", headers: { authorization: "Bearer " + key }, body: JSON.stringify({ messages: [{ role: "user", content }] }) }
      return (await (await fetch(url + "/chat/completions", request)).json()).choices[0].message.content
    }
    console.log((await ask(await ask("Hi"))).length)`
  writeFileSync(join(folder, "agent.mjs"), agent)
  writeFileSync(join(folder, "tasks.csv"), "id\n1\n2\n")
  const flags = "--tasks tasks.csv --max-steps 2 --tasks-per-step 2 --num-generations 3 --max-completion-length 4"
  const train = (...more: Array<string>) =>
    finished(
      startCli(
        [
          "train",
          "--model",
          model,
          "--adapter",
          adapter,
          "--temperature",
          "3",
          "--agent-command",
          "node agent.mjs",
          ...flags.split(" "),
          ...more
        ],
        {},
        folder
      )
    )
  const { stop, url } = await cluster(1)
  await Promise.all([train("--out", "alone"), train("--out", "shared", "--cluster", url)])
  await stop()
  expectSameRun(join(folder, "shared"), join(folder, "alone"), adapter)
  expect(readRows(folder, "shared/trajectories.jsonl").map((row) => row.earlier_sequences.length)).toEqual(
    Array(12).fill(1)
  )
})

it("takes a secret from the worker's own variables", async () => {
  const { train, url } = await cluster(0)
  const lacking = launch("worker", "--cluster", url)
  const driver = train(newPath("run"), "--secret", "GYM_KEY", "--max-steps", "1")
  await driver.waitFor("stderr", "is turned away. The variable GYM_KEY is not set.")
  const having = startCli(["worker", "--cluster", url], { GYM_KEY: "only-the-worker-knows" })
  expect(await finished(driver)).not.toContain("only-the-worker-knows")
  await Promise.all([lacking.interrupt(), having.interrupt()])
})

it("has each worker start a container of its own, and remove it when the run ends", async () => {
  const url = await postgres.create()
  const engine = { EFFECT_GRPO_ENGINE: inRepository("test/containers/standIn.ts"), STAND_IN_HOME: newPath("engine") }
  mkdirSync(engine.STAND_IN_HOME)
  const containers = () =>
    execFileSync(engine.EFFECT_GRPO_ENGINE, ["ps", "--all", "--filter=label=effect-grpo.run"], {
      env: { ...process.env, ...engine },
      encoding: "utf8"
    }).trim()
  const worker = startCli(["worker", "--cluster", url], engine)
  const out = newPath("run")
  const flags = ["--image", "127.0.0.1:5000/effect-grpo-test:1", "--max-steps", "1", "--max-completion-length", "8"]
  // The driver has no engine.
  await finished(
    startCli(["train", "--model", model, "--cluster", url, "--out", out, ...flags], { EFFECT_GRPO_ENGINE: "none" })
  )
  expect(readRows(out, "metrics.jsonl")).toMatchObject([{ "endings/failed": 0 }])
  expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8")).environment.container_ids).toHaveLength(1)
  await vi.waitUntil(() => containers() === "", 30_000)
  await worker.interrupt()
})

it("refuses at the start what cannot work", async () => {
  const url = await postgres.create()
  const wrong = url.replace(postgres.password, "not-the-password")
  const train = (...more: Array<string>) => ["train", config, "--out", newPath("run"), ...more]
  for (const [args, message] of [
    [train("--cluster", url, "--env", "http://me:not-the-password@127.0.0.1:1"), "--env cannot have a login"],
    [train("--cluster", url, "--cluster-lease", "0.1"), "The cluster's lease is 0.1 s."],
    [train("--cluster-lease", "5"), "without a cluster"],
    [train("--cluster", wrong), "password authentication failed"],
    [train("--cluster", "postgres://me:not/not-the-password@127.0.0.1/db"), "is not a PostgreSQL URL"],
    [["worker", "--cluster", wrong], "password authentication failed"],
    [["worker", "--cluster", url, "--host", "0.0.0.0"], "No driver can connect to 0.0.0.0"],
    [["worker", "--cluster", url, "--port", new URL(env).port], "EADDRINUSE"]
  ] as Array<[Array<string>, string]>) {
    const { status, stderr } = await cli(...args)
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(message) })
    expect(stderr).not.toMatch(/not-the-password|Loading|\n +at /)
  }
})

it("runs the example's worker and driver, with the password in PGPASSWORD", async () => {
  const variables = {
    CLUSTER_URL: (await postgres.create()).replace(`:${postgres.password}`, ""),
    PGPASSWORD: postgres.password
  }
  const out = newPath("run")
  const worker = start("examples/cluster/worker.ts", [], variables)
  await finished(start("examples/cluster/train.ts", [model, out], variables))
  expect(readRows(out, "metrics.jsonl").map((row) => row["rewards/custom/mean"] < 0)).toEqual([true, true])
  await worker.interrupt()
})

it("wrote the database's password to no log and no file", async () => {
  const { stop, train, url } = await cluster(1)
  const loud = launch("worker", "--cluster", url, "--log-level", "debug")
  const out = newPath("run")
  await finished(train(out, "--log-level", "debug", "--max-steps", "2"))
  await Promise.all([stop(), loud.interrupt()])
  const files = globSync(`${out}/**/*`).filter((path) => statSync(path).isFile())
  expect(files.length).toBeGreaterThan(8)
  const texts = [
    ...processes.map(({ output }) => output.stdout + output.stderr),
    ...files.map((path) => readFileSync(path, "latin1"))
  ]
  expect(texts.filter((text) => text.includes(postgres.password))).toEqual([])
})
