export * from "../../core/src/episodeRules.ts"
