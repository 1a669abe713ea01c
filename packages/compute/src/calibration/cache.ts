/**
 * Keeps choices on disk. A file is never replaced or removed, so the first process to write one decides for all. A
 * damaged file is passed over for the next number, because two processes that each repaired it could disagree.
 */
import { Effect, Option, Schema } from "effect"
import { createHash, randomUUID } from "node:crypto"
import { link, lstat, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import type { Autotuned } from "./autotune.ts"

export interface Entry {
  readonly folder: string
  /** Starts the file's name. */
  readonly label: string
  /** Whatever the choice depends on, as JSON. */
  readonly key: unknown
  /** A file that names any other variant is damaged. */
  readonly names: ReadonlyArray<string>
}

const mostFiles = 16

const decode = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Struct({ variant: Schema.String })))

const exists = (path: string): Promise<boolean> =>
  lstat(path).then(
    () => true,
    () => false
  )

/** The first sound file's variant or, without one, the first free path. */
const find = async ({ folder, key, label, names }: Entry): Promise<{ variant?: string; free?: string }> => {
  const hash = createHash("sha256").update(JSON.stringify(key)).digest("hex").slice(0, 16)
  for (let number = 0; number < mostFiles; number++) {
    const path = join(folder, `${label}-${hash}-${number}.json`)
    if (!(await exists(path))) return { free: path }
    const stored = decode(await readFile(path, "utf8").catch(() => ""))
    if (Option.isSome(stored) && names.includes(stored.value.variant)) return stored.value
  }
  return {}
}

/** The file appears whole, and only if there is none. */
const publish = async (path: string, content: unknown): Promise<void> => {
  const draft = `${path}.${randomUUID()}.tmp`
  await mkdir(dirname(path), { recursive: true })
  try {
    await writeFile(draft, `${JSON.stringify(content, undefined, 2)}\n`)
    await link(draft, path).catch(async () => {
      // Some file systems have no hard links.
      if (!(await exists(path))) await rename(draft, path)
    })
  } finally {
    await rm(draft, { force: true })
  }
}

/** The stored variant. Without one it runs `decide`, whose choice counts unless another process was quicker. */
export const cached = Effect.fnUntraced(function* <E>(
  entry: Entry,
  decide: Effect.Effect<Autotuned, E>
): Effect.fn.Return<string, E> {
  const { free, variant } = yield* Effect.promise(() => find(entry))
  if (variant !== undefined) return variant
  const choice = yield* decide
  if (free === undefined) return choice.variant
  yield* Effect.tryPromise(() => publish(free, { ...choice, key: entry.key })).pipe(
    Effect.catch(({ cause }) => Effect.logDebug(`The calibration could not be saved: ${String(cause)}`)),
    Effect.uninterruptible
  )
  return (yield* Effect.promise(() => find(entry))).variant ?? choice.variant
})
