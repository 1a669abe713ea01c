/** A mix's file, in which each environment has its flags as a config does. */
import { InputError } from "@effect-grpo/core"
import { quote, readMapping } from "@effect-grpo/core/internal"
import { Effect, Predicate } from "effect"
import { Command, Flag } from "effect/cli"
import { flagsOf } from "../config/flagTable.ts"
import { entriesOf } from "../config/keys.ts"
import { wordsOf } from "../config/values.ts"
import { agentFlagsOf, checkTaskFlags, refuseStray } from "./check.ts"
import { played, type TaskFlags, trained } from "./flags.ts"
import type { Played } from "./layer.ts"

const memberFlags = { ...played, trained, weight: Flag.withDefault(Flag.Finite("weight"), 1) }
type Member = Command.Command.Config.Infer<typeof memberFlags>

const remedy = 'Give each environment a line like "sums: { tasks: sums.jsonl, reward: number, weight: 2 }".'

const readMember = Effect.fnUntraced(function* (source: string, config: unknown) {
  if (!Predicate.isObject(config))
    return yield* new InputError({ message: `${source} is not a mapping of flags.`, remedy })
  const entries = yield* entriesOf(source, config, flagsOf(memberFlags), [])
  const words = (yield* Effect.forEach(entries, (entry) => wordsOf(source, entry))).flat()
  let member: Member | undefined
  const parse = Command.make("mix", memberFlags, (flags) => Effect.sync(() => void (member = flags)))
  yield* Effect.mapError(
    Command.runWith(parse, { version: "", renderErrors: false })(words),
    (error) =>
      new InputError({ message: `${source}: ${("errors" in error ? error.errors[0] : error)?.message}`, remedy })
  )
  yield* Effect.mapError(
    checkTaskFlags(member!),
    ({ message, remedy }) => new InputError({ message: `${source}: ${message}`, remedy })
  )
  return member!
})

const isGiven = (value: unknown): boolean =>
  Predicate.isObjectOrArray(value) ? Object.values(value).some(isGiven) : value !== undefined

/** Checks the flags, and reads the file of `--mix` if there is one. */
export const resolvePlayed = Effect.fnUntraced(function* (
  flags: TaskFlags,
  path: string | undefined
): Effect.fn.Return<Played, InputError, Command.Environment> {
  if (path === undefined) return yield* Effect.as(checkTaskFlags(flags), flags)
  yield* refuseStray(agentFlagsOf(flags), "with --mix", "Give the agent's tasks with --tasks FILE.")
  if (isGiven(flags))
    return yield* new InputError({
      message: "An environment's or a reward's flag was given with --mix.",
      remedy: "Move it into the mix's file."
    })
  const file = yield* readMapping({ noun: "mix", remedies: { unreadable: remedy, malformed: remedy } }, path)
  if (Object.keys(file).length === 0) return yield* new InputError({ message: `The mix ${path} is empty.`, remedy })
  const members = yield* Effect.forEach(Object.entries(file), ([name, config]) =>
    Effect.map(readMember(`${path}, ${quote(name)}`, config), (member) => [name, member] as const)
  )
  return { mix: Object.fromEntries(members) }
})
