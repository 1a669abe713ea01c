/** From `gpu`, `cpu`, an index or a name to one of Dawn's devices. */
import { ComputeError } from "@effect-grpo/core"
import { Effect, Result } from "effect"
import { adapterNames, type AdapterRequest, noDevice } from "./adapter.ts"
import { isSoftware, plainName } from "./names.ts"
import { missingVulkanDriver, type NvidiaCard, nvidiaCards } from "./nvidia.ts"
import { findAddress } from "./pci.ts"

/** Undefined is Dawn's first device. */
export type Wanted = number | string | undefined

export interface Choice {
  /** What opens the device. */
  readonly request: AdapterRequest
  /** Among `adapterNames`. */
  readonly index: number
  /** An NVIDIA card is here and cannot be used, which the user should hear of. */
  readonly missingDriver: ComputeError | undefined
}

/** A short number is an index, and a long one part of a name, as in 4090. */
const parse = (wanted: Wanted): Wanted =>
  typeof wanted === "string" && /^-?\d{1,2}(\.\d+)?$/.test(wanted) ? Number(wanted) : wanted

const refuse = (message: string, remedy: string): ComputeError =>
  new ComputeError({ reason: "NoDevice", message, remedy })

const listed = (names: ReadonlyArray<string>): string =>
  `The devices are: ${names.map((name, index) => `${index} "${name}"`).join(", ")}.`

/** A whole name wins over the longer ones that contain it. */
const namedBy = (names: ReadonlyArray<string>, text: string): ReadonlyArray<string> => {
  const part = plainName(text)
  const whole = names.filter((name) => plainName(name) === part)
  return whole.length > 0 || part === "" ? whole : names.filter((name) => plainName(name).includes(part))
}

const indexOf = (
  names: ReadonlyArray<string>,
  wanted: Wanted,
  missingDriver: ComputeError | undefined
): Result.Result<number, ComputeError> => {
  /** A card without its driver is the likeliest reason why a GPU is not there. */
  const absent = ({ message, remedy }: ComputeError): Result.Result<never, ComputeError> =>
    Result.fail(
      refuse(missingDriver ? `${message} ${missingDriver.message}` : message, missingDriver?.remedy ?? remedy)
    )
  if (names.length === 0) return absent(noDevice("WebGPU found no device."))
  if (wanted === undefined) return Result.succeed(0)
  if (wanted === "cpu") {
    if (names.some(isSoftware)) return Result.succeed(names.findIndex(isSoftware))
    const remedy = "Install one with: effect-grpo doctor --install-driver"
    return Result.fail(refuse(`There is no software driver to run on the CPU. ${listed(names)}`, remedy))
  }
  if (wanted === "gpu") {
    if (missingDriver) return Result.fail(refuse(`${missingDriver.message} ${listed(names)}`, missingDriver.remedy))
    if (!names.every(isSoftware)) return Result.succeed(names.findIndex((name) => !isSoftware(name)))
    return absent(refuse(`There is no GPU. ${listed(names)}`, "Install your GPU's driver, or choose the device cpu."))
  }
  const remedy = "Choose gpu, cpu, or one of these by its index or name."
  const unknown = refuse(`There is no device ${JSON.stringify(wanted)}. ${listed(names)}`, remedy)
  if (typeof wanted === "number") return wanted in names ? Result.succeed(wanted) : absent(unknown)
  const [first, ...others] = namedBy(names, wanted)
  if (first === undefined) return absent(unknown)
  if (others.every((name) => name === first)) return Result.succeed(names.indexOf(first))
  return Result.fail(
    refuse(`Several devices match "${wanted}". ${listed(names)}`, "Give more of the name, or the index.")
  )
}

/** What makes Dawn take this very device. Cards of one name count in the order of their PCI addresses. */
const reach = Effect.fnUntraced(function* (
  request: AdapterRequest,
  cards: ReadonlyArray<NvidiaCard>,
  names: ReadonlyArray<string>,
  index: number,
  byIndex: boolean
): Effect.fn.Return<AdapterRequest, ComputeError> {
  const name = names[index]!
  const first = names.findIndex((other) => other.includes(name))
  if (first === index && (!byIndex || names.lastIndexOf(name) === index)) return { ...request, name }
  const rank = names.slice(0, index).filter((other) => other === name).length
  const address = yield* findAddress(request, cards, name, rank)
  if (address !== undefined || first === index) return { ...request, name, address }
  return yield* refuse(
    `Device ${index} cannot be chosen: WebGPU goes by name, and for "${name}" takes device ${first}.`,
    "Show the process only that card, as with docker run --gpus device=N, or on Linux install a recent mesa-vulkan-drivers, whose device-selection layer tells cards apart."
  )
})

export const chooseDevice = Effect.fnUntraced(function* (
  request: AdapterRequest,
  device: Wanted
): Effect.fn.Return<Choice, ComputeError> {
  const wanted = parse(device)
  const cards = wanted === "cpu" ? [] : yield* nvidiaCards
  // A list takes one more instance of Dawn, so the usual case goes without.
  if (wanted === undefined && cards.length === 0) return { request, index: 0, missingDriver: undefined }
  const names = yield* adapterNames(request)
  const missingDriver = missingVulkanDriver(cards, names)
  const index = yield* Effect.fromResult(indexOf(names, wanted, missingDriver))
  return { request: yield* reach(request, cards, names, index, typeof wanted === "number"), index, missingDriver }
})
