/**
 * Some builds of lavapipe keep all of a device's memory in a file under XDG_RUNTIME_DIR. On a disk, the system then
 * writes every tensor out again and again. In a desktop's small runtime folder, a large model ends in SIGBUS.
 */
import { accessSync, constants, statfsSync } from "node:fs"
import { tmpdir } from "node:os"

const tmpfs = 0x01021994

export interface Volume {
  readonly folder: string
  readonly inMemory: boolean
  readonly freeBytes: number
}

const volumeOf = (folder: string): ReadonlyArray<Volume> => {
  try {
    accessSync(folder, constants.W_OK)
    const { bavail, bsize, type } = statfsSync(folder)
    return [{ folder, inMemory: type === tmpfs, freeBytes: bavail * bsize }]
  } catch {
    return []
  }
}

/** One in memory if it holds `wantedBytes`, and otherwise the roomiest. */
export const chooseVolume = (volumes: ReadonlyArray<Volume>, wantedBytes: number): Volume | undefined =>
  volumes.find(({ freeBytes, inMemory }) => inMemory && freeBytes >= wantedBytes) ??
  volumes.toSorted((a, b) => b.freeBytes - a.freeBytes)[0]

/** The driver reads the variable as it starts. It is put back at once, since a container engine needs the real one. */
export const withDriverMemory = <A>(wantedBytes: number, start: () => A): A => {
  const own = process.env.XDG_RUNTIME_DIR
  const folders = process.platform === "linux" ? [...(own ? [own] : []), "/dev/shm", tmpdir()] : []
  const volume = chooseVolume(folders.flatMap(volumeOf), wantedBytes)
  if (volume) process.env.XDG_RUNTIME_DIR = volume.folder
  try {
    return start()
  } finally {
    if (own === undefined) delete process.env.XDG_RUNTIME_DIR
    else process.env.XDG_RUNTIME_DIR = own
  }
}
