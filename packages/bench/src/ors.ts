/** Our ORS client and server against those of the `openreward` package, in alternating rounds. */
import { Environment, type EnvironmentError, type InputError, Json } from "@effect-grpo/core"
import { Endpoint, OpenReward } from "@effect-grpo/ors"
import { Console, Duration, Effect, Layer, type Scope } from "effect"
import { startPeer, startProgram } from "./peer.ts"
import { median, printRow } from "./table.ts"

const rounds = 5

/** So many episodes at once. Each makes `calls` calls that take `seconds` and answer with `size` characters. */
interface Load {
  readonly episodes: number
  readonly calls: number
  readonly seconds: number
  readonly size: number
}

const loads: Readonly<Record<string, Load>> = {
  "256 episodes of three 0.2 s calls": { episodes: 256, calls: 3, seconds: 0.2, size: 10 },
  "One result of 5 MB": { episodes: 1, calls: 1, seconds: 0, size: 5e6 },
  "One result of 50 MB": { episodes: 1, calls: 1, seconds: 0, size: 5e7 }
}

const episode = Effect.fnUntraced(function* ({
  calls,
  seconds,
  size
}: Load): Effect.fn.Return<void, EnvironmentError, Environment | Scope.Scope> {
  const { call } = yield* (yield* Environment).open({ index: 0, spec: Json.object({}) })
  for (let made = 0; made < calls; made++) {
    const { text } = yield* call({ name: "work", arguments: Json.object({ seconds, size }) })
    if (text.length !== size) return yield* Effect.die(`A result has ${text.length} of its ${size} characters.`)
  }
}, Effect.scoped)

const timeOurs = (load: Load): Effect.Effect<number, EnvironmentError, Environment> =>
  Effect.replicateEffect(episode(load), load.episodes, { concurrency: "unbounded" }).pipe(
    Effect.timed,
    Effect.map(([time]) => Duration.toSeconds(time))
  )

export const ors: Effect.Effect<void, EnvironmentError | InputError> = Effect.gen(function* () {
  const { greeting: url } = yield* startProgram(process.execPath, "orsServer.ts")
  const peer = yield* startPeer("ors_client.py", [(yield* startPeer("ors_server.py")).greeting])
  const client = yield* Layer.build(OpenReward.layer().pipe(Layer.provide(Endpoint.layerUrl(url, { apiKey: null }))))
  yield* Console.log(`ORS on loopback against ${peer.greeting}; medians of ${rounds} rounds\n`)
  yield* Console.log("| Load | Ours, seconds | Official | Times as fast |\n|---|--:|--:|--:|")
  for (const [name, load] of Object.entries(loads)) {
    const round = Effect.all({ ours: Effect.provide(timeOurs(load), client), theirs: peer.ask(load) })
    const results = yield* Effect.replicateEffect(round, rounds)
    yield* printRow([
      name,
      median(results.map(({ ours }) => ours)).toFixed(2),
      median(results.map(({ theirs }) => theirs)).toFixed(2),
      median(results.map(({ ours, theirs }) => theirs / ours)).toFixed(1)
    ])
  }
}).pipe(Effect.scoped)
