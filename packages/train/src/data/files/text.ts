/** A file as a stream of text, in UTF-8 or UTF-16. One that is named `.gz` is unpacked on the way. */
import { InputError } from "@effect-grpo/core"
import { encodingOf, messageOf, notText } from "@effect-grpo/core/internal"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodeStream from "@effect/platform-node/NodeStream"
import { Effect, FileSystem, Stream } from "effect"
import { createGunzip } from "node:zlib"
import { describeFailure } from "../../run/files.ts"
import { unreadable } from "./record.ts"

const lineBreaks = (text: string): number => text.split("\n").length - 1

const bytesOf = (path: string): Stream.Stream<Uint8Array, InputError> => {
  const stored = Stream.unwrap(Effect.map(FileSystem.FileSystem, (fs) => fs.stream(path))).pipe(
    Stream.provide(NodeFileSystem.layer),
    Stream.mapError((error) => unreadable(path, describeFailure(error)))
  )
  if (!/\.gz$/i.test(path)) return stored
  return NodeStream.pipeThroughDuplex(stored, {
    evaluate: () => createGunzip({ chunkSize: 2 ** 16 }),
    onError: (error) => unreadable(path, `it is not a whole gzip file (${messageOf(error)})`)
  })
}

export const textOf = (path: string): Stream.Stream<string, InputError> =>
  Stream.suspend(() => {
    let decoder: InstanceType<typeof TextDecoder> | undefined
    let line = 1
    const refuse = (where: string, problem: string): InputError =>
      new InputError({ message: `${where}: ${problem}.`, remedy: "Save it as JSON Lines, in UTF-8." })

    /** Without bytes, it ends the text. */
    const decode = Effect.fnUntraced(function* (bytes?: Uint8Array) {
      const kind = decoder === undefined && bytes ? notText(bytes) : undefined
      if (kind) return yield* refuse(path, `it is ${kind}`)
      const { encoding } = (decoder ??= new TextDecoder(encodingOf(bytes ?? new Uint8Array()), { fatal: true }))
      const text = yield* Effect.try({
        try: () => decoder!.decode(bytes, { stream: bytes !== undefined }),
        catch: () => {
          // The first characters may be the rest of one that the chunk before began.
          const good = /^\uFFFD{0,3}[^\uFFFD]*/.exec(new TextDecoder(encoding).decode(bytes))![0]
          return refuse(`${path}, line ${line + lineBreaks(good)}`, `the text is not valid ${encoding.toUpperCase()}`)
        }
      })
      line += lineBreaks(text)
      return text
    })

    return bytesOf(path).pipe(
      Stream.mapEffect((bytes) => decode(bytes)),
      Stream.concat(Stream.fromEffect(Effect.suspend(() => decode())))
    )
  })
