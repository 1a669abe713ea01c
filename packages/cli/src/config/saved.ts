/** A run's `run.json` as a config, so that `--resume` needs only the environment or the data again. */
import { Json, type RunStoreError } from "@effect-grpo/core"
import { RunFolder } from "@effect-grpo/train"
import { Effect, Record } from "effect"
import { existsSync } from "node:fs"

interface SavedRun {
  readonly method: string
  readonly model: string
  readonly revision: string | null
  readonly lora: {
    readonly r: number
    readonly alpha: number
    readonly targets: Array<string>
    readonly from: string | null
  }
  readonly precision?: string
  readonly settings: Record<string, unknown>
  readonly chat?: { readonly thinking?: boolean | null }
  readonly environment?: Record<string, unknown>
  readonly rewards?: Record<string, number>
}

/** Not the server: its secrets and a container's flags are not on record. */
const discovery = /^(env_name|split|eval_split|num_tasks|indices|discover_task_tools|task_tools_discovery_index)$/

export const savedConfig = Effect.fnUntraced(function* (
  folder: string,
  command: string
): Effect.fn.Return<Readonly<Record<string, unknown>>, RunStoreError> {
  const saved = yield* RunFolder.read(folder)
  const run = saved && (Json.toPlain(saved) as SavedRun)
  if (run?.method !== (command === "train" ? "grpo" : command)) return {}
  const { from, ...lora } = run.lora
  return Record.filter(
    {
      ...run.settings,
      ...Record.filter(run.environment ?? {}, (_, key) => discovery.test(key)),
      model: run.model,
      revision: run.revision,
      lora,
      precision: run.precision,
      // It matters only to a run that has no checkpoint yet.
      adapter: from !== null && existsSync(from) ? from : null,
      thinking: run.chat?.thinking,
      call_bonus: run.rewards?.calls
    } as Record<string, unknown>,
    (value) => value !== undefined && value !== null
  )
})
