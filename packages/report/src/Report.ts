/** A run as one HTML file that needs no network. */
import { RunStoreError, Trainer } from "@effect-grpo/core"
import { systemWords } from "@effect-grpo/core/internal"
import { Duration, Effect, Latch, Layer, Semaphore } from "effect"
import { rename, rm, writeFile } from "node:fs/promises"
import { basename, join, resolve } from "node:path"
import { consumedBy } from "./consume.ts"
import type { RunView } from "./contents.ts"
import { renderPage } from "./html.ts"
import { sampleCharacters } from "./read/GroupSample.ts"
import { runReader } from "./read/run.ts"

/** What the page shows, and where it goes. */
export interface Options {
  /** The folders of other runs, to draw beside this one. */
  readonly compare?: ReadonlyArray<string> | undefined
  /** By default, `report.html` in the run's folder. */
  readonly to?: string | undefined
}

const save = (path: string, runs: ReadonlyArray<RunView>, isLive: boolean): Effect.Effect<string, RunStoreError> =>
  Effect.tryPromise({
    try: async () => {
      const stage = `${path}.${process.pid}.tmp`
      try {
        await writeFile(stage, await renderPage(runs, isLive))
        await rename(stage, path)
      } finally {
        await rm(stage, { force: true })
      }
      return path
    },
    catch: (error) =>
      new RunStoreError({
        reason: "Io",
        message: `Cannot write ${path}: ${systemWords((error as Error).message) ?? String(error)}.`,
        remedy: "Write it where you may, on a disk with free space."
      })
  })

/** Each write reads what is new, and replaces the page. A live page reloads itself. */
const writer = (
  folder: string,
  { compare = [], to }: Options
): ((isLive: boolean) => Effect.Effect<string, RunStoreError>) => {
  const folders = [folder, ...compare]
  const short = folders.map((path) => basename(resolve(path)))
  const names = new Set(short).size === short.length ? short : folders
  const readers = folders.map((path, at) => runReader(path, names[at]!, sampleCharacters / folders.length))
  return (isLive) =>
    Effect.flatMap(Effect.all(readers), (runs) => save(to ?? join(folder, "report.html"), runs, isLive))
}

/** Gives the page's path. The run may still be going. */
export const write = (folder: string, options: Options = {}): Effect.Effect<string, RunStoreError> =>
  Effect.suspend(() => writer(folder, options)(false))

/** Refreshing takes at most about this share of a run's time. */
const timeShare = 0.02
const shortestPause = Duration.seconds(5)

/** Refreshes the page of the run in `folder` as steps come, and at the end. A failure to is only a warning. */
export const layer = (folder: string, options: Options = {}): Layer.Layer<Trainer, never, Trainer> =>
  Layer.effect(
    Trainer,
    consumedBy(
      Effect.fnUntraced(function* () {
        const stale = yield* Latch.make()
        const turn = yield* Semaphore.make(1)
        let hasSteps = false
        let hasWarned = false
        const warn = ({ message }: RunStoreError): Effect.Effect<void> =>
          hasWarned ? Effect.void : ((hasWarned = true), Effect.logWarning(`The report is out of date. ${message}`))
        const writePage = writer(folder, options)
        const refresh = (isLive: boolean): Effect.Effect<unknown> =>
          writePage(isLive).pipe(Effect.catch(warn), Effect.uninterruptible, turn.withPermits(1))

        yield* Effect.addFinalizer(() => (hasSteps ? refresh(false) : Effect.void))
        yield* stale.await.pipe(
          Effect.andThen(stale.close),
          Effect.andThen(Effect.timed(refresh(true))),
          Effect.flatMap(([taken]) => Effect.sleep(Duration.max(shortestPause, Duration.times(taken, 1 / timeShare)))),
          Effect.forever,
          Effect.forkScoped
        )
        return () =>
          Effect.andThen(
            Effect.sync(() => (hasSteps = true)),
            Effect.asVoid(stale.open)
          )
      })
    )
  )
