import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { describe, expect, it } from "@effect/vitest"
import { Clock, ConfigProvider, Deferred, Duration, Effect, Fiber, FileSystem, Logger, Option } from "effect"
import { ModelFiles, Progress } from "effect-grpo"
import { Hub } from "effect-grpo/hub"
import { MockModelFiles } from "effect-grpo/testing"
import { execFile } from "node:child_process"
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync
} from "node:fs"
import { basename, join, relative } from "node:path"
import { inspect, promisify } from "node:util"
import { seeded } from "../../../test/support/random.ts"
import { logsOf } from "../../train/test/support.ts"
import { gitHash, id, lfsHash, mockHub } from "./mockHub.ts"

const weights = Buffer.from(seeded(1).floats(25_000).buffer)
const config = Buffer.from('{"model_type": "llama"}')
const files = {
  "config.json": config,
  "a b/#1.txt": Buffer.from("odd"),
  empty: Buffer.alloc(0),
  "model.safetensors": weights
}

const setUp = Effect.gen(function* () {
  const home = yield* FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped())
  const hub = yield* mockHub(files)
  const env = { HF_ENDPOINT: hub.url, HF_HOME: home }
  const load = (variables: Record<string, string> = {}, name = id, options?: Hub.Options) =>
    ModelFiles.pipe(
      Effect.provide(Hub.layer(name, options)),
      Effect.provide([
        ConfigProvider.layer(ConfigProvider.fromEnv({ env: { ...env, ...variables } })),
        Logger.layer([])
      ])
    )
  const repo = join(home, "hub/models--acme--tiny")
  const ranges = () => hub.seen.filter(({ server }) => server === "storage").map(({ range }) => range)
  return { home, hub, env, load, repo, ranges, blob: join(repo, "blobs", lfsHash(weights)) }
}).pipe(Effect.provide(NodeFileSystem.layer))

const read = Effect.fnUntraced(function* (model: ModelFiles["Service"], name: string) {
  const file = yield* model.open(name)
  return Option.isNone(file) ? undefined : Buffer.from(yield* file.value.read(0, file.value.size))
})

const hasWeights = (model: ModelFiles["Service"]) =>
  Effect.map(read(model, "model.safetensors"), (bytes) => bytes?.equals(weights))

const offline = { HF_HUB_OFFLINE: "1" }

describe("a folder", () => {
  it.live("reads ranges exactly, as the mock does", () =>
    Effect.gen(function* () {
      const { home, load } = yield* setUp
      mkdirSync(join(home, "model"))
      for (const name of ["model/data", "outside"]) writeFileSync(join(home, name), "0123456789")
      const mock = yield* Effect.provide(ModelFiles, MockModelFiles.layer({ data: "0123456789" }))
      for (const model of [yield* load({}, join(home, "model")), mock]) {
        const file = Option.getOrThrow(yield* model.open("data"))
        expect([model.revision, file.size, Buffer.from(yield* file.read(7, 3)).toString()]).toEqual([null, 10, "789"])
        expect((yield* Effect.flip(file.read(8, 3))).reason).toBe("Io")
        for (const name of ["absent", "constructor", "data/x", "../outside"])
          expect(yield* read(model, name)).toBeUndefined()
      }
    })
  )

  it.live("that is mistyped is reported as a folder", () =>
    Effect.gen(function* () {
      const { home, hub, load } = yield* setUp
      for (const path of [
        join(home, "nope"),
        "./nope",
        "nope",
        "a/b/c",
        "~/no-such-model",
        relative(".", join(home, "x"))
      ])
        expect(yield* Effect.flip(load({}, path))).toMatchObject({
          reason: "NotFound",
          message: expect.stringMatching(/^There is no folder/)
        })
      expect((yield* Effect.flip(load({}, import.meta.filename))).message).toContain("is a file")
      expect((yield* Effect.flip(load({}, home, { revision: "v1" })))._tag).toBe("InputError")
      expect(hub.seen).toEqual([])
      expect((yield* Effect.flip(load({}, "packages/nope"))).message).toMatch(/^There is no folder/)
    })
  )
})

describe("a hub model", () => {
  it.live("is fetched file by file into the standard layout, with progress", () =>
    Effect.gen(function* () {
      const { hub, load, ranges, repo } = yield* setUp
      const model = yield* load()
      expect(yield* read(model, "config.json")).toEqual(config)
      expect(ranges()).toEqual([])

      const reports: Array<string> = []
      const track = (work: { label: string; total: number }) =>
        Effect.succeed((done: number) => Effect.sync(() => void reports.push(`${work.label} ${done}/${work.total}`)))
      for (const [name, bytes] of [...Object.entries(files), ...Object.entries(files)])
        expect((yield* Effect.provideService(read(model, name), Progress, { track }))?.equals(bytes)).toBe(true)
      expect(reports.at(-1)).toBe("model.safetensors 100000/100000")
      expect(ranges()).toHaveLength(1)
      expect(readFileSync(join(repo, "refs/main"), "utf8")).toBe(hub.commit)
      expect(readlinkSync(join(repo, "snapshots", hub.commit, "config.json"))).toBe(`../../blobs/${gitHash(config)}`)
      expect(readdirSync(join(repo, "blobs"))).toHaveLength(4)
    })
  )

  it.live("stays on its commit when the branch moves, and a revision chooses another", () =>
    Effect.gen(function* () {
      const { hub, load } = yield* setUp
      const model = yield* load()
      const next = hub.push({ "config.json": Buffer.from("new") })
      const pull = hub.push({ "config.json": Buffer.from("pull") }, "refs/pr/1")
      expect(yield* read(model, "config.json")).toEqual(config)
      expect((yield* load()).revision).toBe(next)
      expect((yield* load({}, id, { revision: hub.commit })).revision).toBe(hub.commit)
      yield* read(yield* load({}, id, { revision: "refs/pr/1" }), "config.json")
      expect((yield* load(offline, id, { revision: "refs/pr/1" })).revision).toBe(pull)
      expect(yield* Effect.flip(load({}, id, { revision: "nope" }))).toMatchObject({ reason: "NotFound" })
    })
  )

  it.live("loads from the cache when offline or when the hub is down, and knows which files do not exist", () =>
    Effect.gen(function* () {
      const { hub, load } = yield* setUp
      expect(yield* Effect.flip(load(offline))).toMatchObject({ reason: "Offline" })
      yield* read(yield* load(), "config.json")
      hub.seen.length = 0
      const cached = yield* load(offline)
      expect((yield* Effect.flip(cached.open("model.safetensors"))).reason).toBe("Offline")
      expect(hub.seen).toEqual([])
      yield* hub.stop
      for (const model of [cached, yield* load()])
        expect([yield* read(model, "config.json"), yield* read(model, "chat_template.jinja")]).toEqual([
          config,
          undefined
        ])
    })
  )

  it.live("loads offline from a cache that has no listing, at HF_HUB_CACHE", () =>
    Effect.gen(function* () {
      const { home, load, repo } = yield* setUp
      for (const name of ["config.json", "chat_template.jinja"]) yield* read(yield* load(), name)
      rmSync(join(repo, "trees"), { recursive: true })
      const model = yield* load({ ...offline, HF_HOME: join(home, "other"), HF_HUB_CACHE: join(home, "hub") })
      expect([yield* read(model, "config.json"), yield* read(model, "chat_template.jinja")]).toEqual([
        config,
        undefined
      ])
    })
  )

  it.live("that cannot be had says why", () =>
    Effect.gen(function* () {
      const { hub, load } = yield* setUp
      expect(yield* Effect.flip(load({}, "acme/typo"))).toMatchObject({
        reason: "Unauthorized",
        message: expect.stringContaining("does not exist")
      })
      expect((yield* Effect.flip(load({ HF_ENDPOINT: "not a url" })))._tag).toBe("InputError")
      hub.behaviour.status = 503
      expect(yield* Effect.flip(load())).toMatchObject({ reason: "Network", message: expect.stringContaining("503") })
    })
  )
})

describe("the token", () => {
  it.live("comes from HF_TOKEN or the saved file, and never leaves the hub's origin", () =>
    Effect.gen(function* () {
      const { home, hub, load } = yield* setUp
      hub.behaviour.token = "hf_right"
      expect((yield* Effect.flip(load())).remedy).toContain("HF_TOKEN")
      writeFileSync(join(home, "token"), "hf_right\n")
      expect(yield* hasWeights(yield* load())).toBe(true)
      expect(hub.seen.filter(({ server }) => server === "storage").map((seen) => seen.authorization)).toEqual([
        undefined
      ])
      expect(yield* Effect.flip(load({ HF_TOKEN: "hf_wrong" }, id, { revision: "v2" }))).toMatchObject({
        reason: "Unauthorized"
      })
    })
  )

  it.live.each(["hf_secret", "hf_secret\nmore"])("%j is in no error", (token) =>
    Effect.gen(function* () {
      const { hub, load } = yield* setUp
      hub.behaviour.token = "hf_right"
      expect(inspect(yield* Effect.flip(load({ HF_TOKEN: token })), { depth: null })).not.toContain("hf_secret")
    })
  )
})

describe("a download", () => {
  it.live("resumes after every cut, however many", () =>
    Effect.gen(function* () {
      const { hub, load, ranges } = yield* setUp
      hub.behaviour.send = (response, bytes) =>
        response.write(bytes.subarray(0, 15_000), () => setTimeout(() => response.destroy(), 30))
      expect(yield* hasWeights(yield* load())).toBe(true)
      expect(ranges().length).toBeGreaterThanOrEqual(7)
      expect(ranges()).toContain("bytes=90000-")
    })
  )

  it.live("resumes after a stall", () =>
    Effect.gen(function* () {
      const { hub, load, ranges } = yield* setUp
      hub.behaviour.send = (response, bytes) =>
        bytes.length > 60_000 ? response.write(bytes.subarray(0, 40_000)) : response.end(bytes)
      expect(yield* hasWeights(yield* load({ HF_HUB_DOWNLOAD_TIMEOUT: "0.5" }))).toBe(true)
      expect(ranges().at(-1)).toBe("bytes=40000-")
    })
  )

  it.live.each([true, false])("that was interrupted is finished by the next run (ranges: %s)", (supported) =>
    Effect.gen(function* () {
      const { hub, load, ranges } = yield* setUp
      const { send } = hub.behaviour
      hub.behaviour.send = (response, bytes) => response.write(bytes.subarray(0, 40_000))
      const halfway = yield* Deferred.make<void>()
      const track = () =>
        Effect.succeed((done: number) =>
          done === 40_000 ? Effect.asVoid(Deferred.succeed(halfway, undefined)) : Effect.void
        )
      const first = yield* hasWeights(yield* load()).pipe(Effect.provideService(Progress, { track }), Effect.forkChild)
      yield* Deferred.await(halfway)
      yield* Fiber.interrupt(first)
      Object.assign(hub.behaviour, { send, ranges: supported })
      expect(yield* hasWeights(yield* load())).toBe(true)
      expect(ranges()).toEqual([undefined, "bytes=40000-"])
    })
  )

  it.live.each([
    { words: "hash", damage: (bytes: Buffer) => Buffer.alloc(bytes.length) },
    { words: "longer", damage: (bytes: Buffer) => Buffer.concat([Buffer.alloc(bytes.length), bytes]) }
  ])("with wrong bytes never enters the cache ($words)", ({ damage, words }) =>
    Effect.gen(function* () {
      const { blob, hub, load, repo } = yield* setUp
      const { send } = hub.behaviour
      hub.behaviour.send = (response, bytes) => response.end(damage(bytes))
      const model = yield* load()
      expect((yield* Effect.flip(hasWeights(model))).message).toMatch(new RegExp(`${words}|hash`))
      expect(readdirSync(join(repo, "blobs"))).not.toContain(basename(blob))
      hub.behaviour.send = send
      expect(yield* hasWeights(model)).toBe(true)
    })
  )

  it.live("repairs a truncated blob, past a killed process's lease and damaged partial file", () =>
    Effect.gen(function* () {
      const { blob, load } = yield* setUp
      yield* hasWeights(yield* load())
      truncateSync(blob, 10)
      writeFileSync(`${blob}.partial.incomplete`, "rubbish")
      writeFileSync(`${blob}.lease.incomplete`, "")
      utimesSync(`${blob}.lease.incomplete`, 0, 0)
      expect(yield* hasWeights(yield* load())).toBe(true)
    })
  )

  it.live("happens once when processes want the same file together", () =>
    Effect.gen(function* () {
      const { blob, env, hub, ranges } = yield* setUp
      hub.behaviour.send = (response, bytes) => {
        response.write(bytes.subarray(0, 40_000))
        const bothStarted = setInterval(() => {
          if (hub.seen.filter(({ path }) => path.includes("/revision/")).length < 2) return
          clearInterval(bothStarted)
          setTimeout(() => response.end(bytes.subarray(40_000)), 500)
        }, 20)
      }
      const script = `
        import { ModelFiles } from "@effect-grpo/core"
        import { Effect } from "effect"
        import { Hub } from "../src/index.ts"
        const open = ModelFiles.use((model) => model.open("model.safetensors"))
        console.log((await Effect.runPromise(Effect.provide(open, Hub.layer("${id}")))).value.size)`
      const run = Effect.promise(() =>
        promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { env, cwd: import.meta.dirname })
      )
      const outputs = yield* Effect.all([run, run], { concurrency: 2 })
      expect(outputs.map(({ stdout }) => stdout)).toEqual(["100000\n", "100000\n"])
      expect(readFileSync(blob).equals(weights)).toBe(true)
      expect(ranges()).toHaveLength(1)
    })
  )
})

it.live("waits as long as a rate limit asks, and says why", () =>
  Effect.gen(function* () {
    const { env, hub } = yield* setUp
    const slept = []
    const live = yield* Clock.Clock
    // Only the pauses between tries are skipped. The timeouts are of other lengths.
    const sleep = (duration) =>
      [5000, 77_000].includes(Duration.toMillis(duration))
        ? Effect.sync(() => void slept.push(Duration.toSeconds(duration)))
        : live.sleep(duration)
    const fetched = ModelFiles.use((model) => {
      hub.behaviour.limits.push({ ratelimit: '"resolvers";r=0;t=77' })
      return hasWeights(model)
    }).pipe(
      Effect.provide(Hub.layer(id)),
      Effect.provide(ConfigProvider.layer(ConfigProvider.fromEnv({ env }))),
      Effect.provideService(Clock.Clock, Object.assign(Object.create(live), { sleep }))
    )
    hub.behaviour.limits.push({ "retry-after": "3600" })
    expect((yield* Effect.flip(fetched)).message).toContain("its rate limit is reached for the next 3600 s")

    hub.behaviour.limits.push({ "retry-after": "5" })
    expect([yield* logsOf(fetched), slept]).toEqual([
      [
        true,
        [5, 77].map((seconds) => expect.stringContaining(`rate limit is reached for the next ${seconds} s. Waiting`))
      ],
      [5, 77]
    ])
  })
)
