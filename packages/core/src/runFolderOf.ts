import { existsSync } from "node:fs"
import { join, resolve } from "node:path"

/** The run that a folder is, or whose adapter, best adapter or checkpoint it is. */
export const runFolderOf = (folder: string): string | undefined =>
  [resolve(folder), resolve(folder).replace(/[\\/](adapter|best|checkpoints[\\/]step-\d+)$/, "")].find((one) =>
    existsSync(join(one, "run.json"))
  )
