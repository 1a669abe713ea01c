/** By these a resumed run knows that its inputs are the same. */
import { Json, type Learner, type RunRecord, type Task } from "@effect-grpo/core"
import { digest, messageOf } from "@effect-grpo/core/internal"
import { Cause, Effect } from "effect"

export const taskDigest = (tasks: ReadonlyArray<Task | null>): string =>
  digest(tasks, (task) => Json.stringify(task && [task.index, task.spec]))

/** A hub's commit vouches for its files, so only a folder's are read again. */
export const modelDigests = (learner: Learner["Service"]): Effect.Effect<RunRecord["digests"]> =>
  learner.info.revision !== null
    ? Effect.undefined
    : Effect.catchCause(
        Effect.suspend(() => learner.replication.fingerprint),
        (cause) =>
          Effect.as(
            Effect.logWarning(
              `The model's files have no digest, so a resume cannot check them: ${messageOf(Cause.squash(cause))}`
            ),
            undefined
          )
      )
