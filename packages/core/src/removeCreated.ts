import { rmdir } from "node:fs/promises"
import { dirname, resolve } from "node:path"

/** Undoes a recursive `mkdir` that gave `outermost`. It rejects at a folder into which something has been put since. */
export const removeCreated = async (folder: string, outermost: string | undefined): Promise<void> => {
  if (outermost === undefined) return
  for (let path = resolve(folder); path !== dirname(outermost); path = dirname(path)) await rmdir(path)
}
