import { Json } from "@effect-grpo/core"
import { leaves } from "@effect-grpo/core/internal"
import { Predicate, String } from "effect"

/** Each value as text, under a dotted name in snake case. */
export const flatten = (record: object): Readonly<Record<string, string>> =>
  Object.fromEntries(
    leaves(Json.fromPlain(record)).map(([name, value]) => [
      String.camelToSnake(name),
      Predicate.isString(value) ? value : JSON.stringify(Json.toPlain(value))
    ])
  )
