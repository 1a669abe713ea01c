/** `alice.ts` with slow sessions, so that a fault can land in the middle of a group. */
import { Effect } from "effect"
import alice from "../support/alice.ts"

export default {
  ...alice,
  splits: new Map([["train", Array.from({ length: 6 }, (_, number) => ({ number }))]]),
  start: (task, secrets) => Effect.delay(alice.start(task, secrets), 400)
}
