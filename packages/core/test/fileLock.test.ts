import { NodeFileSystem } from "@effect/platform-node"
import { expect, it } from "@effect/vitest"
import { Effect, FileSystem } from "effect"
import { readdirSync, statSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { tryLock } from "../src/fileLock.ts"

const inFolder = (test) =>
  FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped()).pipe(
    Effect.flatMap((folder) => Effect.gen(() => test(folder, (number) => join(folder, `lock-${number}`)))),
    Effect.provide(NodeFileSystem.layer)
  )

it.live("a holder on another host counts as alive, unless the lock expires; then one of many takes over", () =>
  inFolder(function* (folder, pathOf) {
    writeFileSync(pathOf(0), "1 1 another-host\n")
    expect(yield* tryLock(pathOf, 60_000)).toBe(false)
    utimesSync(pathOf(0), 0, 0)
    expect(yield* tryLock(pathOf)).toBe(false)
    const race = Effect.all(
      Array.from({ length: 8 }, () => tryLock(pathOf, 60_000)),
      { concurrency: 8 }
    )
    expect((yield* Effect.scoped(race)).filter(Boolean)).toHaveLength(1)
    expect(readdirSync(folder)).toEqual([])
  })
)

it.live("the holder of a lock that expires keeps touching it", () =>
  inFolder(function* (_, pathOf) {
    expect(yield* tryLock(pathOf, 200)).toBe(true)
    utimesSync(pathOf(0), 0, 0)
    while (statSync(pathOf(0)).mtimeMs === 0) yield* Effect.sleep(10)
  })
)
