/**
 * One process for each measurement, so that its peak memory is its own and nothing else holds the cores. A child's peak
 * starts from its parent's size, so the parent leaves all heavy work to children, even writing a checkpoint.
 */
import type { DeviceInfo } from "@effect-grpo/core"
import { Effect, Schema } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { availableParallelism } from "node:os"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { text } from "node:stream/consumers"
import type { Jobs } from "./child.ts"
import { python } from "./python.ts"

export class ChildFailed extends Schema.TaggedError<ChildFailed>()("ChildFailed", { message: Schema.String }) {}

/** Sends `input` as JSON, and gives the last line that the child prints. */
const lastLine = (
  name: string,
  command: string,
  args: ReadonlyArray<string>,
  input: unknown
): Effect.Effect<string, ChildFailed> =>
  Effect.acquireUseRelease(
    Effect.sync(() => {
      const child = spawn(command, args, { stdio: "pipe" })
      const errors: Array<string> = []
      createInterface({ input: child.stderr }).on("line", (line) => {
        errors.push(line)
        process.stderr.write(`${line}\n`)
      })
      // A child that ends before it reads is reported by its status.
      child.stdin.on("error", () => {}).end(JSON.stringify(input))
      return { child, errors, ended: Promise.all([text(child.stdout), once(child, "close")]) }
    }),
    ({ child, ended, errors }) =>
      Effect.tryPromise({
        try: () => ended,
        catch: (error) => new ChildFailed({ message: `${name} did not start: ${String(error)}` })
      }).pipe(
        Effect.filterOrFail(
          () => child.exitCode === 0,
          ([output]) =>
            new ChildFailed({
              message: `${name} ended with ${child.signalCode ?? child.exitCode}.\n${output}${errors.at(-1) ?? ""}`
            })
        ),
        Effect.map(([output]) => output.trimEnd().split("\n").at(-1)!)
      ),
    ({ child, ended }) =>
      Effect.andThen(
        Effect.sync(() => child.kill()),
        Effect.ignore(Effect.tryPromise(() => ended))
      )
  )

/** A job of `child.ts`. */
export const inChild = <Name extends keyof Jobs>(
  name: Name,
  ...[input]: Parameters<Jobs[Name]>
): Effect.Effect<Effect.Success<ReturnType<Jobs[Name]>>, ChildFailed> =>
  Effect.map(lastLine(name, process.execPath, [join(import.meta.dirname, "child.ts"), name], input ?? null), JSON.parse)

/** A script of `peers/`. */
export const runScript = (script: string, input: object): Effect.Effect<string, ChildFailed> =>
  lastLine(script, python, ["-B", join(import.meta.dirname, "..", "peers", script)], input)

/** A script on the same kind of device as ours, and with as many cores. */
export const inPython = <Reply>(
  script: string,
  device: DeviceInfo,
  input: object,
  reply: Schema.Codec<Reply, unknown>
): Effect.Effect<Reply, ChildFailed> =>
  Effect.flatMap(runScript(script, { ...input, cpu: device.software, threads: availableParallelism() }), (line) =>
    Effect.orDie(Schema.decodeEffect(Schema.fromJsonString(reply))(line))
  )
