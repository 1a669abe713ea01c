/** For the demo and the benchmarks. Not exported to users. */
export { randomCheckpoint, type Values } from "./randomCheckpoint.ts"
