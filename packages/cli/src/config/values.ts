/** From a config's value to the words that a command line would have for it. */
import { InputError } from "@effect-grpo/core"
import { Effect, Predicate } from "effect"
import type { Command } from "effect/cli"
import type { Entry } from "./keys.ts"

/** TRL's spellings of what a flag says otherwise. Null is the default. */
const translations: Readonly<Record<string, Readonly<Record<string, string | null>>>> = {
  "scale-rewards": { true: "group", false: "none", True: "group", False: "none" },
  "max-steps": { "-1": null },
  "lora-targets": { "all-linear": null }
}

const spell = (value: unknown): string => (Predicate.isString(value) ? value : JSON.stringify(value))

const textsOf = ({ flag, value }: Entry): ReadonlyArray<string> => {
  if (flag.name === "container-env" && Predicate.isObject(value)) {
    return Object.entries(value).map(([name, item]) => `${name}=${spell(item)}`)
  }
  if (Array.isArray(value)) return flag.repeats ? value.map(spell) : [value.map(spell).join(",")]
  const text = Predicate.isNumber(value) ? String(value) : spell(value)
  const translated = translations[flag.name]?.[text]
  if (value === null || translated === null) return []
  return [translated ?? (flag.primitive._tag === "Boolean" ? text.toLowerCase() : text)]
}

export const wordsOf = Effect.fnUntraced(function* (
  source: string,
  entry: Entry
): Effect.fn.Return<ReadonlyArray<string>, InputError, Command.Environment> {
  const { flag, key } = entry
  const texts = textsOf(entry)
  for (const text of texts) {
    yield* Effect.mapError(
      flag.primitive.parse(text),
      (expected) =>
        new InputError({
          message: `${source}: ${key} is ${JSON.stringify(text)}. Expected ${expected.replace(/^Expected:? /, "")}.`,
          remedy: "Correct the value."
        })
    )
  }
  return texts.map((text) => `--${flag.name}=${text}`)
})
