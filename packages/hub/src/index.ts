export * as Hub from "./Hub.ts"
