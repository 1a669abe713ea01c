import { Effect, Redacted } from "effect"
import { expect, it } from "vitest"
import { listen } from "../../packages/ors/test/support.ts"
import { engine, failure, image, inspect, listed, remove, run, startAll, uniqueName } from "./support.ts"

const secretVariables = { TOKEN: Redacted.make("fake-container-secret") }
const lastLine = /^no database with <redacted> \w{0,3}<redacted>[\w=]{0,4}$/

it("an image that exits at once gives its code and its last 200 lines, without secrets", async () => {
  const error = await failure({ command: ["exit"], secretVariables })
  expect(error).toMatchObject({ _tag: "ContainerError", reason: "Exited", exitCode: 3 })
  expect([error.logs.length, error.logs[0], error.logs.at(-2)]).toEqual([200, "line 52", "line 250"])
  expect(error.logs.at(-1)).toMatch(lastLine)
})

it("one that never turns healthy gives its log, and one with another health path the status", async () => {
  const error = await failure({ command: ["hang"], secretVariables, healthDeadline: "8 seconds" })
  expect(error).toMatchObject({ reason: "Unhealthy", exitCode: null, remedy: expect.stringContaining("0.0.0.0:8080") })
  expect(error.logs.at(-1)).toMatch(lastLine)
  expect((await failure({ healthPath: "/absent", healthDeadline: "8 seconds" })).message).toContain("answered 404")
})

it("a missing tag is not found, whether or not it may be pulled", async () => {
  for (const pull of ["missing", "always", "never"] as const) {
    expect(await failure({ image: image.replace(/1$/, "absent"), pull })).toMatchObject({ reason: "ImageNotFound" })
  }
})

it("a host port that is taken is said to be", () =>
  run(
    Effect.gen(function* () {
      const hostPort = Number(new URL(yield* listen(() => {})).port)
      expect(yield* Effect.flip(startAll({ hostPort }))).toMatchObject({ reason: "PortTaken" })
    })
  ))

it("two runs at once have their own loopback ports, and one's end leaves the other alone", () =>
  run(
    Effect.gen(function* () {
      const [first] = yield* startAll({
        memory: "512m",
        cpus: 1.5,
        platform: "linux/amd64",
        volumes: ["./examples:/examples:ro"]
      })
      const portsOf = (id: string) => Effect.promise(async () => (await inspect(id)).NetworkSettings.Ports["8080/tcp"])
      const other = yield* Effect.scoped(Effect.flatMap(startAll(), ([second]) => portsOf(second)))
      const own = yield* portsOf(first)
      expect([...own, ...other].map(({ HostIp }) => HostIp)).toEqual(["127.0.0.1", "127.0.0.1"])
      expect(own).not.toEqual(other)
      expect(yield* Effect.promise(listed)).toEqual([first])
    })
  ))

it("a stranger's container of the same name is untouched, stopped or running", async () => {
  const name = uniqueName()
  await engine("pull", "--", image)
  const id = await engine("create", `--name=${name}`, "--", image)
  try {
    expect(await failure({ name })).toMatchObject({
      reason: "NameTaken",
      message: expect.stringContaining("did not make")
    })
    await engine("start", "--", id)
    expect(await failure({ name, keep: true })).toMatchObject({ reason: "NameTaken" })
    expect(await inspect(name)).toMatchObject({ Id: id, State: { Running: true } })
  } finally {
    await remove(id)
  }
})

it("a kept container is reused while it runs with the same settings, and replaced once it has stopped", async () => {
  const options = { name: uniqueName(), secretVariables }
  const [kept] = await run(startAll({ ...options, keep: true }))
  expect(await run(startAll(options))).toEqual([kept])
  for (const change of [{ variables: { PLAIN: "1" } }, { secretVariables: { TOKEN: Redacted.make("fake-other") } }]) {
    expect(await failure({ ...options, ...change })).toMatchObject({
      reason: "NameTaken",
      message: expect.stringContaining("other settings")
    })
  }
  expect((await inspect(kept)).State.Running).toBe(true)
  await engine("kill", "--", kept)
  await expect.poll(async () => (await inspect(kept)).State.Running, { timeout: 10_000 }).toBe(false)
  expect(await run(startAll(options))).not.toEqual([kept])
})

it("a name that a live run holds is taken, and a container that fails to start is not kept", () =>
  run(
    Effect.gen(function* () {
      const name = uniqueName()
      const ids = yield* startAll({ name })
      expect(yield* Effect.flip(Effect.scoped(startAll({ name })))).toMatchObject({
        reason: "NameTaken",
        message: expect.stringContaining("another run")
      })
      yield* Effect.flip(Effect.scoped(startAll({ name: uniqueName(), keep: true, command: ["exit"] })))
      expect(yield* Effect.promise(listed)).toEqual(ids)
    })
  ))
