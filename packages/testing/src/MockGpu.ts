/** A device that only describes itself. */
import { type DeviceInfo, Gpu } from "@effect-grpo/core"
import { Context, type Layer } from "effect"
import { mockDevice } from "./device.ts"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** What the device says that it is. */
export interface Options<E = never> extends Partial<DeviceInfo>, Pick<Script<object, E>, "buildError"> {}

/** Whatever tries to compute on it fails as it would on a machine with none. */
export const layer = <E = never>({ buildError, ...info }: Options<E> = {}): Layer.Layer<Gpu | Calls, E> =>
  scripted("Gpu", { buildError }, () => Context.make(Gpu, { info: { ...mockDevice, ...info }, handle: undefined }))
