/** Reads a data file, in a child process. */
import type { InputError } from "@effect-grpo/core"
import { DataFile } from "@effect-grpo/train"
import { Duration, Effect, Stream } from "effect"

export const readData = (path: string): Effect.Effect<Readonly<Record<"seconds" | "peakBytes", number>>, InputError> =>
  Effect.map(Effect.timed(Stream.runDrain(DataFile.sftRows(path))), ([duration]) => ({
    seconds: Duration.toSeconds(duration),
    peakBytes: 1024 * process.resourceUsage().maxRSS
  }))
