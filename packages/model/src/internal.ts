/** For the demo and the benchmarks. Not exported to users. */
export { randomLlama, type Values } from "./randomCheckpoint.ts"
