/** What crosses a cluster, and who may ask. The driver is this process, and the model is a mock. */
import { expect, it } from "@effect/vitest"
import { ComputeError, Groups, Learner, Reward, Trainer } from "effect-grpo"
import { Effect, Fiber, Latch, Layer, Logger, Redacted, Stream } from "effect"
import { ClusterGroups, ClusterWorker } from "effect-grpo/cluster"
import { MockChat, MockEnvironment, MockGroups, MockLearner, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { ChatAgent, Grpo, LocalGroups } from "effect-grpo/train"
import { start } from "../support/cli.ts"
import { gradientOf, noise, sha } from "./bulk.ts"
import { postgres } from "./support.ts"

const cluster = async (count: number) => {
  const url = await postgres.create()
  const workers = Array.from({ length: count }, () => start("test/cluster/bulkWorker.ts", [url]))
  const joined = await Promise.all(workers.map((worker) => worker.waitFor("stdout", "Joined")))
  return {
    url,
    addresses: joined.map((text) => / as (\S+)\./.exec(text)[1]),
    stop: () => Promise.all(workers.map((one) => one.interrupt()))
  }
}

const train = (
  url: string,
  settings: Grpo.Settings,
  sizes = {},
  sums: Array<string> = [],
  logs: Array<string> = [],
  lease?: number
) => {
  const learner = Layer.effect(
    Learner,
    Learner.useSync((mock) => ({
      ...mock,
      replication: {
        ...mock.replication,
        state: Effect.map(Effect.zip(mock.replication.state, mock.replication.version), ([files, version]) =>
          new Map(files).set("bulk", noise(version, sizes.tensorBytes ?? 4))
        ),
        importGradient: (values) => Effect.sync(() => sums.push(values && sha(values)))
      }
    }))
  ).pipe(Layer.provide(MockLearner.layer()))
  return Effect.provide(
    Trainer.use(({ steps }) => Stream.runCollect(steps)),
    Grpo.layerLoop(settings).pipe(
      Layer.provide(ClusterGroups.layer({ url: Redacted.make(url), settings: sizes, lease })),
      Layer.provide([learner, MockRunStore.layer()]),
      Layer.provideMerge(Logger.layer([Logger.make(({ message }) => logs.push(String(message)))]))
    )
  )
}

it("carries an adapter and gradients of 100 MB, and groups of 40 MB, intact", async () => {
  const { stop, url } = await cluster(2)
  const sizes = { tensorBytes: 100e6, textBytes: 10e6 }
  const sums = []
  const steps = await Effect.runPromise(train(url, { maxSteps: 2, tasksPerStep: 2, numGenerations: 4 }, sizes, sums))
  const texts = [0, 1, 2, 3].map((episode) => sha(noise(episode, 5e6).toString("hex")))
  expect(steps).toHaveLength(2)
  steps.forEach(({ trajectories }, version) => {
    expect(new Set(trajectories.map(({ messages }) => messages[0].content))).toEqual(
      new Set([sha(noise(version, 100e6))])
    )
    expect(trajectories.map(({ messages }) => sha(messages[1].content))).toEqual([...texts, ...texts])
    const [first, second] = [0, 4].map((at) => gradientOf(trajectories[at].task.index, 100e6))
    expect(sums[version]).toBe(sha(first.map((value, at) => value + second[at])))
  })
  await stop()
})

it("keeps the database at one size, however many steps there are", async () => {
  const { stop, url } = await cluster(2)
  const measure = async (maxSteps: number) => {
    await Effect.runPromise(train(url, { maxSteps, tasksPerStep: 2 }, { tensorBytes: 1e5, textBytes: 1e4 }))
    const tables = "pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'"
    return postgres.query(url, `SELECT count(*), sum(pg_total_relation_size(oid)) FROM ${tables}`)
  }
  const early = await measure(2)
  expect(await measure(200)).toBe(early)
  expect(early).toMatch(/^4\|\d+$/)
  await stop()
})

it("refuses a request without the token, and a driver reports a refused token", async () => {
  const { addresses, stop, url } = await cluster(1)
  const token = await postgres.query(url, "SELECT value FROM effect_grpo_settings WHERE name = 'token'")
  const status = async (headers) => (await fetch(`http://${addresses[0]}/`, { method: "POST", headers })).status
  expect([await status({}), await status({ authorization: "Bearer wrong" })]).toEqual([401, 401])
  expect(await status({ authorization: `Bearer ${token}` })).not.toBe(401)

  await postgres.query(url, "UPDATE effect_grpo_settings SET value = 'another' WHERE name = 'token'")
  expect(await Effect.runPromise(Effect.flip(train(url, { maxSteps: 1 })))).toMatchObject({
    _tag: "ClusterError",
    reason: "Unauthorized",
    message: expect.stringContaining(addresses[0])
  })
  await stop()
})

const inProcess = (url: string, layer, more = {}) =>
  ClusterWorker.run({ url: Redacted.make(url), layer: () => layer, ...more }).pipe(
    Effect.provide(Logger.layer([])),
    Effect.forkScoped
  )

const playing = (environment, reward = Reward.layerOutcome) =>
  LocalGroups.layer.pipe(
    Layer.provide(ChatAgent.layer),
    Layer.provide([MockPolicy.layer(), MockChat.layer(), MockEnvironment.layer(environment), reward]),
    Layer.provideMerge(MockLearner.layer())
  )

it.live("a reward that throws on a worker ends the run with its own error", () =>
  Effect.gen(function* () {
    const url = yield* Effect.promise(postgres.create)
    yield* inProcess(
      url,
      playing(
        {},
        Reward.layer(() => JSON.parse("{"))
      )
    )
    expect(yield* Effect.flip(train(url, { maxSteps: 1 }))).toMatchObject({ _tag: "RewardError", reason: "Failed" })
  })
)

it.live("a worker whose device fails is dropped, and its group is played elsewhere", () =>
  Effect.gen(function* () {
    const url = yield* Effect.promise(postgres.create)
    const lost = new ComputeError({ reason: "DeviceLost", message: "The device is lost.", remedy: "" })
    const healthy = Layer.provideMerge(MockGroups.layer(), MockLearner.layer())
    const failing = Layer.provideMerge(
      Layer.effect(
        Groups,
        Groups.useSync((mock) => ({ ...mock, play: () => Effect.fail(lost) }))
      ),
      healthy
    )
    const logs: Array<string> = []
    yield* inProcess(url, failing)
    const driver = yield* Effect.forkScoped(train(url, { maxSteps: 2 }, {}, [], logs))
    while (!logs.some((line) => line.endsWith("is turned away. The device is lost."))) yield* Effect.sleep(50)
    yield* inProcess(url, healthy)
    expect((yield* Fiber.join(driver)).map(({ trajectories }) => trajectories.length)).toEqual([8, 8])
  })
)

it.live("a worker with other tasks is turned away, and a second driver waits for the first", () =>
  Effect.gen(function* () {
    const url = yield* Effect.promise(postgres.create)
    const gate = Latch.makeUnsafe()
    const [first, second] = [[], []]
    const heard = Effect.fnUntraced(function* (logs: Array<string>, text: string) {
      while (!logs.some((line) => line.includes(text))) yield* Effect.sleep(50)
    })
    let open = 0
    const setup = () =>
      Effect.suspend(() =>
        (++open === 4 ? Effect.sync(() => first.push("two groups at once")) : Effect.void).pipe(
          Effect.andThen(gate.await)
        )
      )
    yield* inProcess(url, playing({ setup }), { groupsAtOnce: 2 })
    const settings = { maxSteps: 1, tasksPerStep: 2, numGenerations: 2 }
    const drivers = [yield* Effect.forkScoped(train(url, settings, {}, [], first))]
    yield* heard(first, "two groups at once")
    const other = yield* inProcess(url, playing({ tasks: 5 }))
    yield* heard(first, "It differs from the run's first worker in: tasks.")
    yield* Fiber.interrupt(other)
    drivers.push(yield* Effect.forkScoped(train(url, settings, {}, [], second, 1000)))
    yield* heard(second, "Waiting for a worker: 1 is busy with another run.")
    // Its shorter lease is its own affair.
    yield* Effect.sleep("3 seconds")
    expect(second.filter((line) => line.includes("is ready"))).toEqual([])
    yield* gate.open
    expect((yield* Fiber.joinAll(drivers)).map(([{ metrics }]) => metrics.outcome)).toEqual([0.5, 0.5])
  })
)
