/** WebGPU's usage flags. Spelling them out keeps Dawn's classes out of the user's global scope. */
const buffer = { mapRead: 0x1, copySource: 0x4, copyDestination: 0x8, uniform: 0x40, storage: 0x80, queries: 0x200 }
const texture = { copySource: 0x1, copyDestination: 0x2, storageBinding: 0x8 }

export const Usage = {
  storage: buffer.storage | buffer.copySource | buffer.copyDestination,
  uniform: buffer.uniform | buffer.copyDestination,
  readback: buffer.mapRead | buffer.copyDestination,
  queries: buffer.queries | buffer.copySource,
  texture: texture.storageBinding | texture.copyDestination,
  table: texture.storageBinding | texture.copyDestination | texture.copySource
} as const

export const mapForReading = 0x1
