/** TensorBoard's events, each as a TFRecord. The fields' numbers are those of its `event.proto` and `summary.proto`. */
import type { Metrics } from "@effect-grpo/core"
import crc32c from "crc-32/crc32c.js"
import { PbfWriter } from "pbf"

const checksum = (bytes: Uint8Array): Uint8Array => {
  const crc = crc32c.buf(bytes)
  return new Uint8Array(Uint32Array.of(((crc >>> 15) | (crc << 17)) + 0xa282ead8).buffer)
}

const event = (seconds: number, step: number, write: (writer: PbfWriter) => void): Uint8Array => {
  const writer = new PbfWriter()
  writer.writeDoubleField(1, seconds)
  writer.writeVarintField(2, step)
  write(writer)
  const data = writer.finish()
  const length = new Uint8Array(BigUint64Array.of(BigInt(data.length)).buffer)
  return Buffer.concat([length, checksum(length), data, checksum(data)])
}

const nested = (writer: PbfWriter, field: number, write: () => void): void =>
  writer.writeMessage(field, write, undefined)

const sessionStart = 1

/** A reader forgets what earlier files have from `step` on, as a resumed run does. */
export const openingEvents = (seconds: number, step: number): ReadonlyArray<Uint8Array> => [
  event(seconds, 0, (writer) => writer.writeStringField(3, "brain.Event:2")),
  event(seconds, step, (writer) => nested(writer, 7, () => writer.writeVarintField(1, sessionStart)))
]

export const scalarsEvent = (seconds: number, step: number, metrics: Metrics): Uint8Array =>
  event(seconds, step, (writer) =>
    nested(writer, 5, () => {
      for (const [tag, value] of Object.entries(metrics)) {
        nested(writer, 1, () => {
          writer.writeStringField(1, tag)
          writer.writeFloatField(2, value)
        })
      }
    })
  )
