/** A config file as plain data. */
import type { InputError } from "@effect-grpo/core"
import { readMapping } from "@effect-grpo/core/internal"
import type { Effect } from "effect"

const remedies = {
  unreadable: "Give the path of a YAML or JSON file. Every other value needs its flag, as in --model ID.",
  malformed: "Write the config as YAML or JSON, in UTF-8.",
  notMapping: 'Write each as "learning_rate: 1e-5", with a space after the colon.'
}

export const readConfig = (path: string): Effect.Effect<Readonly<Record<string, unknown>>, InputError> =>
  readMapping({ noun: "config", remedies }, path)
