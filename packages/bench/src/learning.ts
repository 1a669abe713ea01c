/** The demo on several seeds, each with a second run from the same warm start. Negating the reward negates every advantage. */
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
  readonly against: "negated" | "lag"
  readonly model: string | undefined
}

export const learning = Effect.fnUntraced(function* ({
  against,
  model,
  offline,
  seeds
}: Options): Effect.fn.Return<void, Model.LoadError | TrainerError, Gpu | Scope.Scope> {
  yield* Console.log("| Seed | Run | Before GRPO | After | Seconds |\n|--:|---|--:|--:|--:|")
  for (const seed of seeds) {
    const folder = yield* temporaryFolder
    // The second run starts from the same warm start, so its time leaves that out.
    const second =
      against === "lag"
        ? { name: "a lag of 2", sign: 1, maxStaleness: 2 }
        : { name: "negated", sign: -1, maxStaleness: 0 }
    const runs = [
      { name: "as it is", sign: 1, maxStaleness: 0, out: join(folder, "run"), adapter: undefined },
      { ...second, out: join(folder, "second"), adapter: join(folder, "run", "warm-start", "adapter") }
    ]
    for (const { adapter, maxStaleness, name, out, sign } of runs) {
      const [time, { after, before }] = yield* Demo.run({
        out,
        adapter,
        model,
        offline,
        training: { seed, maxStaleness }
      }).pipe(Effect.provide(Reward.layer(({ outcome }) => sign * outcome)), Effect.timed)
      const outcomes = [before, after].map(({ summary }) => summary.outcome.toFixed(2))
      yield* printRow([seed, name, ...outcomes, Math.round(Duration.toSeconds(time))])
    }
  }
}, Effect.scoped)
