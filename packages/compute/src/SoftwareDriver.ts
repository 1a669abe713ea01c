/** Mesa's lavapipe, which runs the kernels on a CPU. */
import { ComputeError } from "@effect-grpo/core"
import { messageOf, quote } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { rm, writeFile } from "node:fs/promises"
import { delimiter, join } from "node:path"
import { promisify } from "node:util"
import { driverManifest, driverPrefix } from "./device/home.ts"

/** A shell that has set conda up often has it as a function, and names the program in a variable. */
const findConda = (): string | undefined => {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean)
  const onPath = ["micromamba", "mamba", "conda"].flatMap((name) => folders.map((folder) => join(folder, name)))
  return [...onPath, process.env.MAMBA_EXE, process.env.CONDA_EXE].find((path) => path && existsSync(path))
}

const cannotInstall = (why: string, remedy: string): ComputeError =>
  new ComputeError({ reason: "NoDevice", message: `The software driver cannot be installed: ${why}`, remedy })

/**
 * Installs it from conda-forge into `$EFFECT_GRPO_HOME/driver`, unless it is there, and needs no root. Every later
 * process finds it, and still prefers a real GPU. It takes Linux, and micromamba, mamba or conda.
 */
export const install: Effect.Effect<void, ComputeError> = Effect.gen(function* () {
  const prefix = driverPrefix()
  const ready = join(prefix, ".ready")
  if (existsSync(ready) && driverManifest())
    return yield* Effect.logInfo(`The software driver is already in ${prefix}.`)
  if (process.platform !== "linux")
    return yield* cannotInstall("it is built only for Linux.", "Use this machine's GPU, or a Linux container.")
  const conda = findConda()
  if (conda === undefined) {
    return yield* cannotInstall(
      "it comes from conda-forge, and there is no micromamba, mamba or conda on the PATH.",
      "Install micromamba, which is one file (https://mamba.readthedocs.io), or your system's lavapipe of Mesa 26 or later."
    )
  }
  yield* Effect.logInfo(`Installing Mesa's lavapipe and the Vulkan loader from conda-forge into ${prefix}.`)
  const args = ["create", "--quiet", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"]
  yield* Effect.tryPromise({
    try: async (signal) => {
      // What an interrupted try has left.
      await rm(prefix, { recursive: true, force: true })
      await promisify(execFile)(conda, [...args, "mesa-lavapipe", "libvulkan-loader"], { signal })
      await writeFile(ready, "")
    },
    catch: (error) =>
      cannotInstall(
        quote(messageOf(error).trim().split("\n").slice(-2).join(" ")),
        "Check the network and the disk, and run this again."
      )
  })
})
