export * as Dawn from "./Dawn.ts"
export * as Diagnostics from "./Diagnostics.ts"
export * as Kernels from "./Kernels.ts"
export * as SoftwareDriver from "./SoftwareDriver.ts"
