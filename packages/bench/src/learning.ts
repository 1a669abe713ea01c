/** The demo on several seeds, each with a control. Negating the reward negates every advantage. */
import { type Gpu, Reward, type TrainerError } from "@effect-grpo/core"
import { Demo } from "@effect-grpo/demo"
import type { Model } from "@effect-grpo/model"
import { Console, Duration, Effect, type Scope } from "effect"
import { join } from "node:path"
import { printRow } from "./table.ts"
import { temporaryFolder } from "./temporaryFolder.ts"

export interface Options {
  readonly seeds: ReadonlyArray<number>
  readonly offline: boolean
  readonly model: string | undefined
}

export const learning = Effect.fnUntraced(function* ({
  model,
  offline,
  seeds
}: Options): Effect.fn.Return<void, Model.LoadError | TrainerError, Gpu | Scope.Scope> {
  yield* Console.log("| Seed | Advantages | Before GRPO | After | Seconds |\n|--:|---|--:|--:|--:|")
  for (const seed of seeds) {
    const folder = yield* temporaryFolder
    // The control starts from the same warm start, so its time leaves that out.
    const runs = [
      { name: "as they are", sign: 1, out: join(folder, "run"), adapter: undefined },
      { name: "negated", sign: -1, out: join(folder, "control"), adapter: join(folder, "run", "warm-start", "adapter") }
    ]
    for (const { adapter, name, out, sign } of runs) {
      const [time, { after, before }] = yield* Demo.run({ out, adapter, model, offline, training: { seed } }).pipe(
        Effect.provide(Reward.layer(({ outcome }) => sign * outcome)),
        Effect.timed
      )
      const outcomes = [before, after].map(({ summary }) => summary.outcome.toFixed(2))
      yield* printRow([seed, name, ...outcomes, Math.round(Duration.toSeconds(time))])
    }
  }
}, Effect.scoped)
