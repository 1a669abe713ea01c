/** A run's `run.json` as a config, so that `--resume` needs only the environment or the data again. */
import { Json, type RunStoreError } from "@effect-grpo/core"
import { expandHome, RunFile } from "@effect-grpo/core/internal"
import { RunFolder } from "@effect-grpo/train"
import { Effect, Record, Schema } from "effect"
import { existsSync } from "node:fs"

/** Not the server: its secrets and a container's flags are not on record. */
const discovery =
  /^(env_name|prompt_field|split|eval_split|num_tasks|indices|discover_task_tools|task_tools_discovery_index)$/

export const savedConfig = Effect.fnUntraced(function* (
  folder: string,
  command: string
): Effect.fn.Return<Readonly<Record<string, unknown>>, RunStoreError> {
  const saved = yield* RunFolder.read(folder)
  if (saved?.get("method") !== (command === "train" || command === "demo" ? "grpo" : command)) return {}
  const run = yield* Effect.orDie(Schema.decodeEffect(RunFile)(saved))
  const plain = (part = Json.object({})): Record<string, unknown> => Json.toPlain(part) as Record<string, unknown>
  const { from = null, ...lora } = run.lora ?? {}
  const trains = command !== "eval"
  return Record.filter(
    {
      ...plain(run.settings),
      ...Record.filter(plain(run.environment), (_, key) => discovery.test(key)),
      model: run.model,
      revision: run.revision,
      lora: trains ? lora : null,
      precision: run.precision,
      quantize: run.quantize ?? (from !== null && !trains ? "none" : null),
      // In training it matters only to a run that has no checkpoint yet.
      adapter: from !== null && (!trains || existsSync(expandHome(from))) ? from : null,
      thinking: plain(run.chat).thinking,
      call_bonus: plain(run.rewards).calls
    } as Record<string, unknown>,
    (value, key) => value !== undefined && value !== null && !(command === "demo" && /^(revision|thinking)$/.test(key))
  )
})
