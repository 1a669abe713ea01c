import { readFileSync } from "node:fs"
import { join } from "node:path"
import { inRepository } from "../../../test/support/cli.ts"

export const official = (name: string, ...args: Array<string>) => ({
  command: process.execPath,
  args: [inRepository(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args]
})

export const own = (name: string, ...args: Array<string>) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, `${name}Server.ts`), ...args]
})

/** A zombie counts as ended, since a container may have nothing that reaps it. */
export const isRunning = (pid: number) => {
  try {
    process.kill(pid, 0)
    return process.platform !== "linux" || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"))
  } catch {
    return false
  }
}
