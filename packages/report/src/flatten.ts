import { Json } from "@effect-grpo/core"
import { Predicate, String } from "effect"

const leaves = (value: unknown, name: string): ReadonlyArray<readonly [string, string]> => {
  if (!Predicate.isObject(value)) return [[name, Predicate.isString(value) ? value : JSON.stringify(value)]]
  return Object.entries(value).flatMap(([key, inner]) =>
    leaves(inner, [name, String.camelToSnake(key)].filter(Boolean).join("."))
  )
}

/** Each value as text, under a dotted name in snake case. */
export const flatten = (record: object): Readonly<Record<string, string>> =>
  Object.fromEntries(leaves(Json.toPlain(Json.fromPlain(record)), ""))
