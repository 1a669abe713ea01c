export * as ClusterGroups from "./ClusterGroups.ts"
export * as ClusterWorker from "./ClusterWorker.ts"
