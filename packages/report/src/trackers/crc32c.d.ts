declare module "crc-32/crc32c.js" {
  export * as default from "crc-32"
}
