/** Brings one container up under a name: a kept one that is already running, or a new one. */
import { ContainerError } from "@effect-grpo/core"
import { sha256 } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import { type Cleanup, isOurs, labelOf, ownerHasEnded } from "./Cleanup.ts"
import type { Inspected } from "./engine/Engine.ts"
import { awaitHealth, type HealthCheck } from "./health.ts"

export interface Plan extends HealthCheck {
  readonly cleanup: Cleanup
  readonly imageId: string
  readonly keep: boolean
}

export interface Running {
  readonly id: string
  readonly url: string
}

/** Secret values stay out of it, since anyone who can list containers could test guesses against a hash. */
const fingerprint = ({ imageId, settings }: Plan): string => sha256(JSON.stringify([imageId, settings.createArguments]))

const taken = (name: string, by: string, remedy: string): ContainerError =>
  new ContainerError({ reason: "NameTaken", message: `The name ${name} is taken by ${by}.`, remedy })

/** What to do about the container that already has the name. */
const claim = (plan: Plan, name: string, holder: Inspected): Effect.Effect<"reuse" | "replace", ContainerError> => {
  if (!isOurs(holder)) {
    return Effect.fail(
      taken(
        name,
        "a container that effect-grpo did not make",
        "Choose another name. To use that container, give its URL."
      )
    )
  }
  const isKept = labelOf(holder, "keep") === "true"
  const isAnothers = labelOf(holder, "run") !== plan.cleanup.runId && !ownerHasEnded(holder)
  // Its run will remove it under us, or is about to start it.
  if (isAnothers && (!isKept || holder.State.Status === "created")) {
    return Effect.fail(
      taken(name, "the container of another run", "Choose another name, or have both runs keep the container.")
    )
  }
  if (!holder.State.Running) return Effect.succeed("replace")
  const hasSecrets = Object.entries(plan.settings.secretVariables).every(([key, value]) =>
    holder.Config.Env?.includes(`${key}=${value}`)
  )
  if (labelOf(holder, "settings") === fingerprint(plan) && hasSecrets) return Effect.succeed("reuse")
  // Another run may be using it, and nothing shows that.
  const remedy = `Choose another name, or remove it with \`${plan.engine.command} rm --force ${name}\`.`
  return Effect.fail(taken(name, "a kept container with another image or other settings", remedy))
}

export const launch = Effect.fnUntraced(function* (
  plan: Plan,
  name: string
): Effect.fn.Return<Running, ContainerError> {
  const { cleanup, engine, keep, settings } = plan
  const holder = yield* engine.container(name)
  if (holder?.Name.replace(/^\//, "") === name) {
    if ((yield* claim(plan, name, holder)) === "reuse") {
      yield* Effect.logInfo(`Reusing the container ${name} (${holder.Id.slice(0, 12)}).`)
      return { id: holder.Id, url: yield* awaitHealth(plan, holder.Id) }
    }
    yield* engine.remove(holder.Id)
  }

  const args = [...cleanup.flags(name, keep, fingerprint(plan)), ...settings.createArguments]
  // Interrupted, the engine could finish these after the clean-up had looked.
  const id = yield* Effect.uninterruptible(engine.create(args, settings.secretVariables))
  const url = yield* Effect.uninterruptible(engine.start(id)).pipe(
    Effect.andThen(Effect.logInfo(`Started the container ${name} (${id.slice(0, 12)}). Waiting until it is healthy.`)),
    Effect.andThen(awaitHealth(plan, id)),
    Effect.tapError(() => engine.remove(id))
  )
  if (keep) cleanup.release(id)
  return { id, url }
})
