/** What effect-grpo keeps on this machine between runs. */
import { existsSync, readdirSync } from "node:fs"
import { homedir } from "node:os"
import { join, resolve } from "node:path"

export const cacheHome = (): string =>
  resolve(process.env.EFFECT_GRPO_HOME || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "effect-grpo"))

/** The conda prefix of the software driver. */
export const driverPrefix = (): string => join(cacheHome(), "driver")

/** The Vulkan manifest of that driver, if it is there. */
export const driverManifest = (): string | undefined => {
  const folder = join(driverPrefix(), "share/vulkan/icd.d")
  const name = existsSync(folder) ? readdirSync(folder).find((name) => name.startsWith("lvp_icd")) : undefined
  return name && join(folder, name)
}
