/** The demo on several seeds, each with a control. Negating the reward negates every advantage. */
import { type Gpu, Reward, type TrainerError } from "@effect-grpo/core"
import { Demo } from "@effect-grpo/demo"
import type { Model } from "@effect-grpo/model"
import { Console, Duration, Effect, type Scope } from "effect"
import { mkdtempDisposableSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

export interface Options {
  readonly seeds: ReadonlyArray<number>
  readonly offline: boolean
  readonly model: string | undefined
}

const temporaryFolder: Effect.Effect<string, never, Scope.Scope> = Effect.acquireRelease(
  Effect.sync(() => mkdtempDisposableSync(join(tmpdir(), "effect-grpo-bench-"))),
  (folder) => Effect.sync(() => folder.remove())
).pipe(Effect.map(({ path }) => path))

export const learning = Effect.fnUntraced(function* ({
  model,
  offline,
  seeds
}: Options): Effect.fn.Return<void, Model.LoadError | TrainerError, Gpu | Scope.Scope> {
  yield* Console.log("| Seed | Advantages | Before GRPO | After | Seconds |\n|--:|---|--:|--:|--:|")
  for (const seed of seeds) {
    for (const sign of [1, -1]) {
      const [time, { after, before }] = yield* Demo.run({
        out: yield* temporaryFolder,
        model,
        offline,
        training: { seed }
      }).pipe(Effect.provide(Reward.layer(({ outcome }) => sign * outcome)), Effect.timed)
      const outcomes = [before, after].map(({ summary }) => summary.outcome.toFixed(2))
      const cells = [seed, sign > 0 ? "as they are" : "negated", ...outcomes, Math.round(Duration.toSeconds(time))]
      yield* Console.log(`| ${cells.join(" | ")} |`)
    }
  }
}, Effect.scoped)
