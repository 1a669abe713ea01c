/** From a config's keys to flags. */
import { InputError } from "@effect-grpo/core"
import { Array, Effect, Order, Predicate } from "effect"
import { distance as editDistance } from "fastest-levenshtein"
import type { FlagFacts } from "./flagTable.ts"
import { trlKeys } from "./trlKeys.ts"

export interface Entry {
  /** As the config spells it. */
  readonly key: string
  readonly flag: FlagFacts
  readonly value: unknown
}

/** Snake, kebab and camel case are all the same, and so is nesting: `lora: {r: 8}` is `lora_r: 8`. */
const plain = (key: string): string => key.toLowerCase().replaceAll(/[-_.]/g, "")

/** TRL's and peft's names for what a flag spells otherwise. */
const aliases = new Map(
  Object.entries({
    output_dir: "out",
    model_name_or_path: "model",
    model_revision: "revision",
    lora_target_modules: "lora-targets",
    target_modules: "lora-targets",
    warmup_ratio: "warmup-steps",
    on_reply_action: "on-reply",
    chat_template_kwargs_enable_thinking: "thinking"
  }).map(([key, flag]) => [plain(key), plain(flag)])
)

const unknownKey = (key: string, flags: ReadonlyArray<FlagFacts>): string => {
  const distance = (name: string): number => editDistance(plain(key), plain(name))
  const names = flags.map(({ name }) => name.replaceAll("-", "_"))
  const [nearest] = Array.sort([...names, "output_dir", "model_name_or_path"], Order.mapInput(Order.Number, distance))
  return `${key} is not a setting${distance(nearest!) <= Math.max(2, key.length / 2) ? `; did you mean ${nearest}?` : "."}`
}

/** `flags` are the command's. A key for one of `others` is left out with a warning, so that commands can share a file. */
export const entriesOf = Effect.fnUntraced(function* (
  source: string,
  config: Readonly<Record<string, unknown>>,
  flags: ReadonlyArray<FlagFacts>,
  others: ReadonlyArray<FlagFacts>
): Effect.fn.Return<ReadonlyArray<Entry>, InputError> {
  const among = (known: ReadonlyArray<FlagFacts>, key: string): FlagFacts | undefined =>
    known.find(({ name }) => plain(name) === (aliases.get(plain(key)) ?? plain(key)))
  const flatten = ([key, value]: readonly [string, unknown]): ReadonlyArray<readonly [string, unknown]> =>
    Predicate.isObject(value) &&
    Object.keys(value).length > 0 &&
    !/^(onreplyarguments|containerenv|requestbody)$/.test(plain(key))
      ? Object.entries(value).flatMap(([inner, item]) => flatten([`${key}.${inner}`, item]))
      : [[key, value]]

  const entries: Array<Entry> = []
  const elsewhere: Array<string> = []
  const lacking: Array<string> = []
  const problems: Array<string> = []
  for (const [key, value] of Object.entries(config).flatMap(flatten)) {
    const flag = among(flags, key)
    const twin = entries.find((entry) => entry.flag === flag)
    if (twin) problems.push(`${twin.key} and ${key} are the same setting.`)
    else if (flag) entries.push({ key, flag, value })
    else if (among(others, key)) elsewhere.push(key)
    else if (trlKeys.some((name) => plain(name) === plain(key.split(".")[0]!))) lacking.push(key)
    else problems.push(unknownKey(key, flags))
  }
  if (lacking.length > 0) problems.push(`These settings of TRL's have no counterpart here: ${lacking.join(", ")}.`)
  if (lacking.some((key) => /^loadin\dbit$/.test(plain(key))))
    problems.push("Use quantize: nf4 for 4 bits, or q8 for 8.")
  if (problems.length > 0) {
    const remedy = "Correct or remove those keys. Each flag that --help lists is a key."
    return yield* new InputError({ message: `${source}: ${problems.join(" ")}`, remedy })
  }
  if (elsewhere.length > 0) yield* Effect.logWarning(`${source}: this command has no use for ${elsewhere.join(", ")}.`)
  return entries
})
