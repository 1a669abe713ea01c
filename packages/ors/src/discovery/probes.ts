/** Finds the tools that exist only in a session, by opening short ones and merging what they list. */
import { EnvironmentError, Json, type ToolSpec } from "@effect-grpo/core"
import { quote } from "@effect-grpo/core/internal"
import { Array as Arr, Effect, Result } from "effect"

type Tools = ReadonlyArray<ToolSpec>

/** A task whose tools could not be listed. */
export interface ProbeFailure {
  /** The task whose tools are missing from the result. */
  readonly index: number
  readonly error: EnvironmentError
}

/** The tools that probes found, and what went wrong on the way. */
export interface DiscoveryReport {
  /** The probes' tools and the shared ones, merged by name. */
  readonly tools: Tools
  /** In ascending order, as the probes are merged. */
  readonly failures: ReadonlyArray<ProbeFailure>
  /** Names to which tasks give different schemas. The first was kept. */
  readonly conflicts: ReadonlyArray<string>
}

const concurrentProbes = 4

/** With sorted keys, since their order does not make a schema differ. */
const canonical = (schema: Json.Json): Json.Json => {
  if (Array.isArray(schema)) return schema.map(canonical)
  if (!Json.isObject(schema)) return schema
  return new Map([...schema.keys()].sort().map((key) => [key, canonical(schema.get(key)!)]))
}
const fingerprint = ({ inputSchema }: ToolSpec): string => Json.stringify(canonical(inputSchema))

export const probeAll = Effect.fnUntraced(function* (
  shared: Tools,
  indices: ReadonlyArray<number>,
  probe: (index: number) => Effect.Effect<Tools, EnvironmentError>
): Effect.fn.Return<DiscoveryReport> {
  const results = yield* Effect.forEach(
    indices,
    (index) => Effect.result(Effect.mapError(probe(index), (error): ProbeFailure => ({ index, error }))),
    { concurrency: concurrentProbes }
  )
  const merged = new Map<string, ToolSpec>()
  const conflicts = new Set<string>()
  for (const spec of results.filter(Result.isSuccess).flatMap(({ success }) => success)) {
    const first = merged.get(spec.name)
    if (first === undefined) merged.set(spec.name, spec)
    else if (fingerprint(first) !== fingerprint(spec)) conflicts.add(spec.name)
  }
  return {
    tools: [...merged.values(), ...shared.filter(({ name }) => !merged.has(name))],
    failures: results.filter(Result.isFailure).map(({ failure }) => failure),
    conflicts: [...conflicts]
  }
})

/** One warning for each distinct problem, however many probes met it. */
export const warnings = ({ conflicts, failures }: DiscoveryReport): ReadonlyArray<string> => [
  ...Object.entries(Arr.groupBy(failures, ({ error }) => error.message)).map(
    ([message, alike]) =>
      `The tools of task ${quote(alike.map(({ index }) => index).join(", "))} are left out. ${message}`
  ),
  ...conflicts.map((name) => `Tasks give "${quote(name)}" different schemas; the first is kept.`)
]

export const strictError = ([first, ...others]: Arr.NonEmptyReadonlyArray<ProbeFailure>): EnvironmentError =>
  new EnvironmentError({
    reason: first.error.reason,
    message: `The probe of task ${first.index} failed${others.length > 0 ? `, as did ${others.length} more` : ""}. ${first.error.message}`,
    remedy: first.error.remedy
  })
