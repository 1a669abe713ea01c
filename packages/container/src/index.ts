export * as Container from "./Container.ts"
