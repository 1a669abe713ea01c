import { Effect } from "effect"
import { execFileSync } from "node:child_process"
import { chmodSync, readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { once } from "node:events"
import { join } from "node:path"
import { beforeAll, expect, it, onTestFinished } from "vitest"
import { newPath, readRows, start, startCli, succeed, tinyModel } from "../support/cli.ts"
import { engine, image, inspect, listed, remove, run, startAll, uniqueName } from "./support.ts"

let model: string
beforeAll(async () => void (model = await tinyModel()))

const train = (steps: number, out = newPath("run"), ...more: Array<string>) =>
  startCli([
    "train",
    "--image",
    image,
    "--model",
    model,
    "--out",
    out,
    "--max-steps",
    String(steps),
    "--num-generations",
    "2",
    "--max-completion-length",
    "8",
    ...more
  ])

const goneInTime = () => expect.poll(listed, { timeout: 15_000, interval: 300 }).toEqual([])
const processes = () => execFileSync("ps", ["-Aww", "-o", "pid=,args="], { encoding: "utf8" })

it("train --image pulls, trains two steps, records the engine's id and leaves no container", async () => {
  await engine("rmi", "--", image).catch(() => {})
  const out = newPath("run")
  const training = train(2, out)
  await training.waitFor("stderr", "Started the container")
  const ids = await listed()
  const { status, stderr } = await training.result
  expect([status, await listed()]).toEqual([0, []])
  expect(stderr).toContain(`Pulling ${image} 1/1 layers`)
  expect(readRows(out, "metrics.jsonl").map((row) => row["endings/failed"])).toEqual([0, 0])
  expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8")).environment).toMatchObject({
    image,
    container_ids: ids
  })
  expect(ids).toHaveLength(1)
})

it("Ctrl-C during the pull stops the pull", async () => {
  const silent = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1")
  onTestFinished(() => void silent.close())
  await once(silent, "listening")
  const name = `127.0.0.1:${silent.address().port}/silent:1`
  const command = startCli(["tools", "--image", name])
  await once(silent, "connection")
  expect(await command.interrupt()).toMatchObject({ status: 130 })
  await expect.poll(processes).not.toContain(name)
})

it("Ctrl-C during the health wait leaves no container", async () => {
  const command = startCli(["tools", "--image", image, "--health-path", "/absent", "--replicas", "2"])
  await command.waitFor("stderr", "Waiting until it is healthy")
  expect(await command.interrupt()).toMatchObject({ status: 130 })
  expect(await listed()).toEqual([])
})

it.each(["SIGINT", "SIGKILL"])("%s to the process group during training leaves no container", async (signal) => {
  const training = train(100_000)
  await training.waitFor("stderr", "outcome")
  expect(await listed()).toHaveLength(1)
  await training.signalGroup(signal)
  await goneInTime()
})

it("the watchdog spares a kept container", async () => {
  const name = uniqueName()
  const training = train(100_000, newPath("run"), "--container-name", name, "--keep-container")
  await training.waitFor("stderr", "outcome")
  const label = (await inspect(name)).Config.Labels["effect-grpo.run"]
  await training.signalGroup("SIGKILL")
  await expect.poll(processes, { timeout: 30_000, interval: 500 }).not.toContain(label)
  await run(startAll())
  expect((await inspect(name)).State.Running).toBe(true)
  await remove(name)
})

it("a later start reaps the container of a run that died with its watchdog, and not before", async () => {
  const command = startCli(["call", "--image", image, "wait", '{"seconds": 600}'])
  await command.waitFor("stderr", "Waiting until it is healthy")
  const [orphan] = await listed()
  await run(startAll())
  expect(await listed()).toEqual([orphan])

  // Only this run's watchdog has its label among its arguments.
  const label = `effect-grpo.run=${(await inspect(orphan)).Config.Labels["effect-grpo.run"]}`
  process.kill(
    Number.parseInt(
      processes()
        .split("\n")
        .find((line) => line.endsWith(label))!
    ),
    "SIGKILL"
  )
  await command.signalGroup("SIGKILL")
  expect(await listed()).toEqual([orphan])
  await run(Effect.flatMap(startAll(), (ids) => Effect.promise(async () => expect(await listed()).toEqual(ids))))
})

it("a secret reaches the container through no argument, and comes back in no result", async () => {
  const [recorder, record] = [newPath("engine"), newPath("arguments")]
  writeFileSync(recorder, `#!/bin/sh\necho "$@" >> '${record}'\nexec '${process.env.EFFECT_GRPO_ENGINE}' "$@"\n`)
  chmodSync(recorder, 0o755)
  const flags = ["--image", image, "--engine", recorder, "--container-secret", "TOKEN", "--container-env", "PLAIN=a=b"]
  const command = startCli(["call", "variables", ...flags], { TOKEN: "fake-container-secret" })
  await command.waitFor("stderr", "Waiting until it is healthy")
  const running = processes()
  const { stderr, stdout } = await command.result
  expect(stdout).toBe("a=b <redacted> 21\n")
  expect(readFileSync(record, "utf8")).toContain("--env=TOKEN ")
  expect(running + stderr + readFileSync(record, "utf8")).not.toContain("fake-container-secret")
})

it("doctor names the engine", async () => {
  expect(await succeed("doctor")).toContain(`Containers ${process.env.EFFECT_GRPO_ENGINE} `)
})

it("the container example trains on the image", async () => {
  const out = newPath("run")
  expect(await start("examples/container/train.ts", [image, model, out]).result).toMatchObject({ status: 0 })
  expect(readRows(out, "metrics.jsonl")).toHaveLength(2)
})
