/**
 * Dawn frees a command buffer or a bind group only when V8 collects its wrapper, and V8 does not know their size. Left
 * alone, V8 lets its heap reach four times what is alive before it collects, and the process creeps up for hundreds of
 * steps.
 */
import { setFlagsFromString } from "node:v8"

/** For the whole process, unless it was started with a figure of its own. */
export const limitHeapGrowth = (): void => {
  if (!process.execArgv.some((flag) => /^--heap[-_]growing[-_]percent\b/.test(flag))) {
    setFlagsFromString("--heap-growing-percent=20")
  }
}
