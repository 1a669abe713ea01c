/** Adds to a command line the flags that its config gives, and then those of the run that it resumes. */
import type { InputError, RunStoreError } from "@effect-grpo/core"
import { expandHome } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import type { Command } from "effect/cli"
import { type FlagFacts, flagsOf, type FlagTree } from "./flagTable.ts"
import { entriesOf } from "./keys.ts"
import { readConfig } from "./read.ts"
import { savedConfig } from "./saved.ts"
import { wordsOf } from "./values.ts"

/** A flag takes the place of its own key, and of these others that would contradict it. */
const displaced: Readonly<Record<string, RegExp>> = {
  env: /^(image|tasks|mix)$/,
  image: /^(env|tasks|mix)$/,
  tasks: /^(env|image|mix)$/,
  mix: /^(env|image|tasks)$/,
  agent: /^agent-command$/,
  "agent-command": /^agent$/,
  "num-tasks": /^indices$/,
  indices: /^num-tasks$/,
  "eval-split": /^eval-holdout$/,
  "eval-data": /^eval-holdout$/,
  "eval-tasks": /^eval-holdout$/,
  "eval-holdout": /^eval-(split|data|tasks)$/,
  "on-reply": /^on-reply-/,
  "on-reply-tool": /^on-reply(-message|-limit)?$/
}

const truths = /^(true|yes|on|1|y)$/
const falsehoods = /^(false|no|off|0|n)$/

interface Line {
  /** By flag, its last value. */
  readonly given: ReadonlyMap<string, string>
  readonly operands: ReadonlyArray<string>
  /** A word that the parser will refuse, after which an operand may really be its value. */
  readonly hasUnknown: boolean
}

const scan = (words: ReadonlyArray<string>, flags: ReadonlyArray<FlagFacts>): Line => {
  const line = { given: new Map<string, string>(), operands: [] as Array<string>, hasUnknown: false }
  for (let at = 0; at < words.length; at++) {
    const [, name, inline] = /^--?([^=]+)(?:=(.*))?$/s.exec(words[at]!) ?? []
    const flag = flags.find((one) => one.name === name || `no-${one.name}` === name)
    const next = words[at + 1] ?? ""
    if (name === undefined) line.operands.push(words[at]!)
    else if (name === "log-level") at += Number(inline === undefined)
    else if (flag === undefined) line.hasUnknown = true
    else if (flag.name !== name) line.given.set(flag.name, "false")
    else if (inline !== undefined) line.given.set(name, inline)
    else if (flag.primitive._tag !== "Boolean" || truths.test(next) || falsehoods.test(next))
      line.given.set(name, words[++at] ?? "")
    else line.given.set(name, "true")
  }
  return line
}

/** `commands` are those that take a config, or can resume. */
export const expandArguments = Effect.fnUntraced(function* (
  words: ReadonlyArray<string>,
  commands: Readonly<Record<string, FlagTree>>
): Effect.fn.Return<ReadonlyArray<string>, InputError | RunStoreError, Command.Environment> {
  const [command = ""] = scan(words, []).operands
  if (!Object.hasOwn(commands, command)) return words
  const flags = flagsOf(commands[command]!)
  const { hasUnknown, operands } = scan(words, flags)
  if (hasUnknown || operands.length > 2) return words

  const extend = Effect.fnUntraced(function* (
    line: ReadonlyArray<string>,
    source: string,
    config: Readonly<Record<string, unknown>>
  ) {
    const given = [...scan(line, flags).given.keys()]
    const entries = yield* entriesOf(source, config, flags, flagsOf(commands))
    const open = entries.filter(
      ({ flag }) => !given.some((name) => name === flag.name || displaced[name]?.test(flag.name))
    )
    return [...line, ...(yield* Effect.forEach(open, (entry) => wordsOf(source, entry))).flat()]
  })

  const path = "config" in commands[command]! ? operands[1] : undefined
  const configured = path === undefined ? words : yield* extend(words, path, yield* readConfig(path))
  const { given } = scan(configured, flags)
  const folder = given.get("out")
  if (!truths.test(given.get("resume") ?? "") || !folder) return configured
  return yield* extend(configured, `${folder}/run.json`, yield* savedConfig(expandHome(folder), command))
})
