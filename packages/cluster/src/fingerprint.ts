/** What must be the same everywhere for a group to come out the same on any worker. */
import type { ModelFormatError, Learner, ModelFilesError } from "@effect-grpo/core"
import { Json } from "@effect-grpo/core"
import { digest } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import type { Answer } from "./wire/jobs.ts"

/** By the words that name each in a message. */
export type Fingerprint = Readonly<Record<string, string>>

export const modelFingerprint = ({
  info,
  replication
}: Learner["Service"]): Effect.Effect<Fingerprint, ModelFormatError | ModelFilesError> =>
  Effect.map(replication.fingerprint, (files) => ({
    ...files,
    quantisation: info.quantize ?? "none",
    "LoRA settings": JSON.stringify([info.lora.r, info.lora.alpha, info.lora.targets])
  }))

/** Not the environment's address: each worker may have a server of its own. */
export const environmentFingerprint = ({
  chat,
  description,
  heldOutTasks = [],
  rewards,
  tasks
}: Answer<"Describe">): Fingerprint => ({
  environment: Json.stringify([description.envName, description.split, description.evalSplit, description.promptField]),
  tasks: digest([...tasks, null, ...heldOutTasks], Json.stringify),
  rewards: Json.stringify(rewards),
  "chat settings": Json.stringify(chat)
})

/** Undefined if nothing differs. */
export const differences = (one: Fingerprint, other: Fingerprint): string | undefined =>
  Object.keys({ ...one, ...other })
    .filter((name) => one[name] !== other[name])
    .join(", ") || undefined
