import { RunStoreError } from "@effect-grpo/core"
import type { PlatformError } from "effect"
import { describeFailure } from "../files.ts"

export const exists = (folder: string, state: string, remedy: string): RunStoreError =>
  new RunStoreError({ reason: "Exists", message: `The folder ${folder} ${state}.`, remedy })

export const chooseAnother = "Choose a new folder for this run: one is never overwritten."

export const unwritable = (folder: string, error: PlatformError.PlatformError): RunStoreError =>
  new RunStoreError({
    reason: "Io",
    message: `Cannot write the run folder ${folder}: ${describeFailure(error)}.`,
    remedy: "Use a folder that you can write, on a disk with free space. A run that had begun continues with --resume."
  })

export const damaged = (path: string, problem: string): RunStoreError =>
  new RunStoreError({
    reason: "Damaged",
    message: `${path} cannot be read: ${problem}.`,
    remedy: "Restore the file, or start a new run from this one's adapter."
  })
