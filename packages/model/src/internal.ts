/** For the demo and the benchmarks. Not exported to users. */
export { randomCheckpoint, tensorShapes, type Values } from "./randomCheckpoint.ts"
export { encodeHeader } from "./checkpoint/safetensors.ts"
