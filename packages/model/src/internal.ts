/** For the demo and the benchmarks. Not exported to users. */
export { randomLlama } from "./randomCheckpoint.ts"
