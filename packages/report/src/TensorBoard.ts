/** Writes a run's metrics as TensorBoard's event files. */
import { InputError, Trainer } from "@effect-grpo/core"
import { messageOf, removeCreated, systemWords } from "@effect-grpo/core/internal"
import { Clock, Effect, Layer, type Scope } from "effect"
import { appendFile, mkdir } from "node:fs/promises"
import { join, resolve } from "node:path"
import { consumedBy, type OnStep } from "./consume.ts"
import { openingEvents, scalarsEvent } from "./trackers/events.ts"
import { measurements } from "./trackers/metrics.ts"

const cannotWrite = (folder: string, error: unknown): InputError =>
  new InputError({
    message: `Cannot write TensorBoard's events in ${folder}: ${systemWords(messageOf(error)) ?? messageOf(error)}.`,
    remedy: "Choose a folder that you can write."
  })

/** A folder that was made for nothing is removed again, since it may be inside the run's. */
const makeFolder = (folder: string): Effect.Effect<unknown, InputError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: () => mkdir(resolve(folder), { recursive: true }),
      catch: (error) => cannotWrite(folder, error)
    }),
    (outermost) => Effect.ignore(Effect.tryPromise(() => removeCreated(folder, outermost)))
  )

const startFile = (folder: string): OnStep => {
  let path: string | undefined
  let hasFailed = false
  return Effect.fnUntraced(function* (result) {
    if (hasFailed) return
    const now = yield* Clock.currentTimeMillis
    const events = [
      ...(path === undefined ? openingEvents(now / 1000, result.step) : []),
      ...measurements(result).map(([step, metrics]) => scalarsEvent(now / 1000, step, metrics))
    ]
    // Files are read in the order of their names.
    const file = (path ??= join(folder, `events.out.tfevents.${(now / 1000).toFixed(3)}.${process.pid}`))
    yield* Effect.catch(
      Effect.tryPromise({
        try: () => appendFile(file, Buffer.concat(events)),
        catch: (error) => cannotWrite(folder, error)
      }),
      ({ message }) => {
        hasFailed = true
        return Effect.logWarning(`${message} Training goes on without them. The run folder has every step.`)
      }
    )
  }, Effect.uninterruptible)
}

/** Each start of the run adds a file to the folder. Give each run a folder of its own. */
export const layer = (folder: string): Layer.Layer<Trainer, InputError, Trainer> =>
  Layer.effect(
    Trainer,
    Effect.andThen(
      makeFolder(folder),
      consumedBy(() => Effect.sync(() => startFile(folder)))
    )
  )
