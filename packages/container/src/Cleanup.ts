/** Makes sure that no container outlives its run: by a finalizer, by a watchdog, and by the next run's reaping. */
import type { ContainerError } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import { randomUUID } from "node:crypto"
import type { Engine, Inspected } from "./engine/Engine.ts"
import { describeProcess, hasEnded } from "./owner.ts"
import { startWatchdog } from "./watchdog.ts"

export const labels = {
  run: "effect-grpo.run",
  name: "effect-grpo.name",
  owner: "effect-grpo.owner",
  keep: "effect-grpo.keep",
  settings: "effect-grpo.settings"
} as const

export const labelOf = (container: Inspected, key: keyof typeof labels): string | undefined =>
  container.Config.Labels?.[labels[key]]

/**
 * A container inherits its image's labels, and an image committed from one of ours has ours. The label therefore names
 * the container too.
 */
export const isOurs = (container: Inspected): boolean =>
  labelOf(container, "name") === container.Name.replace(/^\//, "")

export const ownerHasEnded = (container: Inspected): boolean =>
  hasEnded(labelOf(container, "owner") ?? "", container.State.Running)

export interface Cleanup {
  readonly runId: string
  /** The flags that name a new container and label it for this run's clean-up. */
  readonly flags: (name: string, keep: boolean, settings: string) => ReadonlyArray<string>
  /** Lets a container outlive the run. */
  readonly release: (id: string) => void
}

const reapOrphans = Effect.fnUntraced(function* (engine: Engine): Effect.fn.Return<void, ContainerError> {
  for (const id of yield* engine.labelled(labels.run)) {
    // Its own run may be removing it at this moment.
    const container = yield* Effect.orElseSucceed(engine.container(id), () => undefined)
    if (
      container === undefined ||
      !isOurs(container) ||
      labelOf(container, "keep") === "true" ||
      !ownerHasEnded(container)
    )
      continue
    yield* Effect.logInfo(`Removing the container ${id.slice(0, 12)}, whose run has ended.`)
    yield* engine.remove(id)
  }
})

export const registerCleanup = Effect.fnUntraced(function* (
  engine: Engine
): Effect.fn.Return<Cleanup, ContainerError, Scope.Scope> {
  yield* reapOrphans(engine)
  const runId = randomUUID()
  const label = `${labels.run}=${runId}`
  const released = new Set<string>()
  const watchdog = yield* startWatchdog(engine.command, label)

  // By label and not by id, so that it also finds a container whose `create` failed half-way.
  const held = Effect.map(engine.labelled(label), (ids) => ids.filter((id) => !released.has(id)))
  const removeAll = Effect.gen(function* () {
    yield* Effect.forEach(yield* held, (id) => engine.remove(id), { concurrency: 8 })
    return (yield* held).length === 0
  })
  yield* Effect.addFinalizer(() =>
    Effect.flatMap(
      Effect.orElseSucceed(removeAll, () => false),
      (isClean) =>
        isClean
          ? Effect.sync(watchdog.dismiss)
          : Effect.logWarning(
              `A container labelled ${label} may be left. Its removal is being tried for another minute.`
            )
    )
  )

  const owner = describeProcess()
  return {
    runId,
    flags: (name, keep, settings) => [
      `--name=${name}`,
      ...[
        label,
        `${labels.name}=${name}`,
        `${labels.owner}=${owner}`,
        `${labels.keep}=${keep}`,
        `${labels.settings}=${settings}`
      ].map((pair) => `--label=${pair}`)
    ],
    release: (id) => {
      released.add(id)
      watchdog.spare(id)
    }
  }
})
