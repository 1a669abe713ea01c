/** A step's gradient as the sum of its groups'. A group's may start as soon as the group has ended. */
import { Deferred, Effect, Equal, Fiber, type Scope } from "effect"
import type { GradientOptions, Group, Groups, PlayError } from "./Groups.ts"
import type { Learner, Objective } from "./Learner.ts"
import * as RolloutBatch from "./RolloutBatch.ts"
import { samplingOf } from "./schema/settings.ts"
import type { GrpoRow } from "./schema/trajectories.ts"
import { type GradientPart, sumInOrder } from "./sumInOrder.ts"

export interface GroupWork {
  readonly group: Group
  readonly objective: Extract<Objective, { readonly _tag: "Grpo" }> & Pick<GradientOptions, "loss">
  /** The adapter is the one that played the group. */
  readonly isFresh: boolean
  /** Waits until this process has room for the result. */
  readonly room: Effect.Effect<void>
}

interface Started {
  readonly inputs: readonly [advantages: ReadonlyArray<number>, options: GradientOptions]
  readonly room: Deferred.Deferred<void>
  readonly fiber: Fiber.Fiber<GradientPart, PlayError>
}

/** The objective's gradient, with its values on the host. */
export const gradientPart = Effect.fnUntraced(function* (
  learner: Learner["Service"],
  objective: Objective
): Effect.fn.Return<GradientPart, PlayError, Scope.Scope> {
  const gradient = yield* learner.gradient(objective)
  const { clipped, entropy, kl, logprobs, loss, tokens } = gradient
  const values = yield* learner.replication.exportGradient(gradient)
  return {
    tokens,
    loss,
    entropy,
    kl,
    clipped,
    logprobs,
    values: values.some((value) => value !== 0) ? values : undefined
  }
}, Effect.scoped)

/** There is room for `earlyRoom` results before the sum begins. */
export const makeGradientByGroup = (
  learner: Learner["Service"],
  earlyRoom: number,
  compute: (work: GroupWork) => Effect.Effect<GradientPart, PlayError>
): Required<Pick<Groups["Service"], "gradient" | "startGradient">> => {
  const started = new Map<Group, Started>()

  const computeRows = (
    group: Group,
    rows: ReadonlyArray<GrpoRow>,
    { lagged, loss, stale }: GradientOptions,
    room: Effect.Effect<void>
  ): Effect.Effect<GradientPart, PlayError> =>
    compute({
      group,
      objective: { _tag: "Grpo", rows, ...samplingOf(group.settings), loss, unchecked: group.group > 0 },
      isFresh: !stale && !lagged,
      room
    })

  return {
    startGradient: Effect.fnUntraced(function* (group, advantages, options) {
      const rows = RolloutBatch.rowsByGroup([group], [advantages], options)[0]!
      if (rows.length === 0) return
      const room = yield* Deferred.make<void>()
      const waiting = started.size < earlyRoom ? Effect.void : Deferred.await(room)
      const fiber = yield* Effect.forkScoped(computeRows(group, rows, options, waiting))
      started.set(group, { inputs: [advantages, options], room, fiber })
      yield* Effect.addFinalizer(() => Effect.sync(() => started.delete(group)))
    }, Effect.uninterruptible),

    gradient: Effect.fnUntraced(function* (groups, advantages, options) {
      const work = RolloutBatch.rowsByGroup(groups, advantages, options).flatMap((rows, at) => {
        const [group, early] = [groups[at]!, started.get(groups[at]!)]
        const isSame = Equal.equals(early?.inputs, [advantages[at], options])
        // The sum is formed in a part's own values, so each is used once.
        started.delete(group)
        return rows.length === 0 ? [] : { group, rows, early: isSame ? early : undefined }
      })
      const { values, ...sums } = yield* sumInOrder(work, ({ early, group, rows }, room) =>
        early
          ? Effect.andThen(Deferred.complete(early.room, room), Fiber.join(early.fiber))
          : computeRows(group, rows, options, room)
      )
      return { ...sums, handle: yield* learner.replication.importGradient(values) }
    })
  }
}
