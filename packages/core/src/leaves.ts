import { isObject, type Json } from "./Json.ts"

/** Every value that is not an object, under its dotted name. */
export const leaves = (value: Json, name = ""): ReadonlyArray<readonly [name: string, value: Json]> =>
  isObject(value)
    ? [...value].flatMap(([key, inner]) => leaves(inner, name === "" ? key : `${name}.${key}`))
    : [[name, value]]
