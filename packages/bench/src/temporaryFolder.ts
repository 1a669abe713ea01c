import { Effect, type Scope } from "effect"
import { mkdtempDisposableSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

export const temporaryFolder: Effect.Effect<string, never, Scope.Scope> = Effect.acquireRelease(
  Effect.sync(() => mkdtempDisposableSync(join(tmpdir(), "effect-grpo-bench-"))),
  (folder) => Effect.sync(() => folder.remove())
).pipe(Effect.map(({ path }) => path))
