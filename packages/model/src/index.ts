export * as Export from "./export/Export.ts"
export * as Model from "./Model.ts"
