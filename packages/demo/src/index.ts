export * as Demo from "./Demo.ts"
export { helpdesk } from "./helpdesk.ts"
export * as Starter from "./starter/Starter.ts"
