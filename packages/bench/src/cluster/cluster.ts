/** What the cluster itself costs. The model is a mock that sleeps, so this says nothing about a device. */
import { ClusterGroups } from "@effect-grpo/cluster"
import { Trainer } from "@effect-grpo/core"
import { MockRunStore } from "@effect-grpo/testing"
import { Grpo } from "@effect-grpo/train"
import { Array, Console, Effect, Layer, Redacted, References, Stream } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { medianOf, printTable } from "../table.ts"
import { learnerLayer, type Load } from "./mocks.ts"
import { type Postgres, startPostgres } from "./postgres.ts"

const rounds = 3
const tensorBytes = 85e6

const startWorker = (url: string) =>
  Effect.acquireRelease(
    Effect.sync(() =>
      spawn(process.execPath, [join(import.meta.dirname, "worker.ts")], {
        stdio: "inherit",
        env: { ...process.env, CLUSTER_URL: url }
      })
    ),
    (child) => Effect.promise(async () => child.kill() && once(child, "exit"))
  )

/** The median time of a step. The first is left out, since workers are still arriving. */
const timeSteps = Effect.fnUntraced(function* (postgres: Postgres, workers: number, groups: number, load: Load) {
  const url = yield* Effect.promise(postgres.create)
  yield* Effect.all(Array.replicate(startWorker(url), workers))
  const registered = Effect.tryPromise(() => postgres.query(url, "SELECT count(*) FROM effect_grpo_runners"))
  yield* Effect.repeat(
    Effect.delay(
      Effect.orElseSucceed(registered, () => "0"),
      200
    ),
    { until: (count) => Number(count) === workers }
  )
  // An early gradient would cross during `time/play`, and be counted as the adapter.
  const earlyGradients = load.tensorBytes === 0
  const steps = yield* Effect.provide(
    Trainer.use(({ steps }) => Stream.runCollect(steps)),
    Grpo.layerLoop({ maxSteps: rounds + 1, tasksPerStep: groups, earlyGradients }).pipe(
      Layer.provide(ClusterGroups.layer({ url: Redacted.make(url), settings: load })),
      Layer.provide([learnerLayer(load), MockRunStore.layer()])
    )
  )
  return (name: string): number => medianOf(steps.slice(1), ({ metrics }) => metrics[name]!)
}, Effect.scoped)

export const cluster = Effect.gen(function* () {
  const postgres = yield* Effect.acquireRelease(Effect.promise(startPostgres), ({ remove }) => Effect.promise(remove))
  const counts = [1, 3, 8]
  const times = yield* Effect.forEach(counts, (workers) =>
    Effect.map(timeSteps(postgres, workers, 32, { turnMilliseconds: 1000, tensorBytes: 0 }), (median) =>
      median("step_time")
    )
  )
  yield* Console.log(
    `## A cluster of mocks\n\nA step of 32 groups, whose mock policy takes 1 s. Figures are medians; rounds: ${rounds}.\n`
  )
  yield* printTable(
    ["Workers", "Seconds a step", "Against one worker"],
    counts.map((workers, at) => [workers, times[at]!.toFixed(2), `${(times[0]! / times[at]!).toFixed(2)}×`])
  )

  const median = yield* timeSteps(postgres, 1, 4, { turnMilliseconds: 0, tensorBytes })
  yield* printTable(
    [`${tensorBytes / 1e6} MB over loopback`, "Seconds"],
    [
      ["An adapter, to one worker", median("time/play").toFixed(2)],
      ["A gradient, fetched and added", (median("time/gradient") / 4).toFixed(2)]
    ]
  )
}).pipe(Effect.scoped, Effect.provideService(References.MinimumLogLevel, "Warn"))
