import { checkpoint, tiny, writeFiles } from "../../packages/model/test/support.ts"

/** Random weights with room for `MockChat`'s tokens. */
export const writeModel = (folder: string) =>
  writeFiles(folder, Object.entries(checkpoint({ ...tiny, vocab_size: 192 })))
