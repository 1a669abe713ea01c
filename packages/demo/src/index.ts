export * as Demo from "./Demo.ts"
export { helpdesk } from "./helpdesk.ts"
