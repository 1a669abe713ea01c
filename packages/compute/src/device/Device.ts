/** A WebGPU device as the operations see it. `run` is the boundary: inside it, code is plain and errors are thrown. */
import { ComputeError, type Precision } from "@effect-grpo/core"
import { Effect, Schema, Semaphore } from "effect"
import type { Binding, Kernel } from "../Kernel.ts"
import { byteLength, sliceRows, type Tensor } from "../Tensor.ts"
import { ArenaOn } from "./Arena.ts"
import { BufferPool } from "./BufferPool.ts"
import type { Features } from "./features.ts"
import { Meter } from "./Meter.ts"
import { type Limits, rowWindows, tooLarge } from "./plan.ts"
import { Profiler } from "./Profiler.ts"
import { CommandEncoder } from "./CommandEncoder.ts"
import { TextureTable } from "./TextureTable.ts"
import { TextureCopies } from "./TextureCopies.ts"
import type { Tuning } from "./tuning.ts"
import { mapForReading, Usage } from "./usage.ts"

/** A tensor that is given for a texture binding is copied, and the kernel reads the copy. */
export interface Launch {
  /** Tensors with one row per row of the operation. They are cut into windows that fit the device. */
  readonly split: Readonly<Record<string, Tensor>>
  /** What every window sees whole. A binding that the kernel will not touch may be left undefined. */
  readonly whole?: Readonly<Record<string, Tensor | TextureTable | GPUTextureView | undefined>>
  readonly params?: Readonly<Record<string, number>>
  /** Workgroups for a window of so many rows. */
  readonly groups: (rows: number) => number
  /** Floating-point operations in all, where that is large enough to matter. */
  readonly work?: number
}

export type Arena = ArenaOn<Device>

const napCell = new Int32Array(new SharedArrayBuffer(4))

export class Device {
  readonly gpu: GPUDevice
  readonly limits: Limits
  readonly tuning: Tuning
  readonly features: Features
  readonly encoder: CommandEncoder
  readonly pool: BufferPool
  readonly textures: TextureCopies
  readonly meter = new Meter()
  /** Of the batch that is running. `mixed` needs `features.matrices`, and the tuning for a GPU. */
  precision: Precision = "f32"
  /** `mixed` where calibration finds it right, and faster. */
  fastestPrecision: Effect.Effect<Precision, ComputeError> = Effect.succeed("f32")

  readonly software: boolean
  readonly #turn = Semaphore.makeUnsafe(1)
  /** For bindings that a kernel will not touch. One buffer cannot be both read and written. */
  readonly #unused: Readonly<Record<"read" | "write", GPUBuffer>>
  #signal: AbortSignal | undefined
  #lost: string | undefined
  #paced = { work: 0, done: Promise.resolve<unknown>(undefined) }

  constructor(gpu: GPUDevice, limits: Limits, tuning: Tuning, features: Features, software: boolean) {
    this.gpu = gpu
    this.limits = limits
    this.tuning = tuning
    this.features = features
    this.encoder = new CommandEncoder(gpu, limits, tuning, features)
    this.pool = new BufferPool(gpu, limits.bufferBytes, () => this.encoder.submit())
    this.textures = new TextureCopies(gpu, this.encoder)
    this.software = software
    const unused = (): GPUBuffer => gpu.createBuffer({ size: 16, usage: Usage.storage })
    this.#unused = { read: unused(), write: unused() }
    void gpu.lost.then(({ message }) => (this.#lost = message))
  }

  /**
   * Runs one batch of work, alone on the device, with an arena that lasts as long. Interruption stops it at its next
   * `pace`, and waits for that, so nothing is freed under it.
   */
  run<A>(batch: (arena: Arena) => A | Promise<A>, precision: Precision = "f32"): Effect.Effect<A, ComputeError> {
    return this.#turn.withPermit(
      Effect.callback<A, ComputeError>((resume, signal) => {
        this.precision = precision
        const settled = this.#guarded(batch, signal).then(
          (value) => resume(Effect.succeed(value)),
          (error: unknown) => resume(Schema.is(ComputeError)(error) ? Effect.fail(error) : Effect.die(error))
        )
        return Effect.promise(() => settled)
      })
    )
  }

  /** Also gives the seconds that each kernel took meanwhile. Timing them slows the whole. */
  profile<A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<[A, Map<string, number>], E, R> {
    return Effect.acquireUseRelease(
      Effect.sync(() => (this.encoder.profiler = new Profiler(this.gpu, this.tuning.submissionDispatches))),
      (profiler) =>
        Effect.zip(
          effect,
          Effect.promise(() => profiler.seconds())
        ),
      () => Effect.sync(() => (this.encoder.profiler = undefined))
    )
  }

  arena(): Arena {
    return new ArenaOn<Device>(this)
  }

  dispatch(kernel: Kernel, { groups, params = {}, split, whole = {}, work = 0 }: Launch): void {
    const tensors = Object.values(split)
    const total = tensors[0]!.rows
    const widths = tensors.map((tensor) => tensor.cols)
    for (const { first, rows } of rowWindows(this.limits, total, widths, work)) {
      let slot = 0
      const resources = Object.entries(kernel.bindings).map(([name, binding]) => {
        const resource = name in split ? sliceRows(split[name]!, first, rows) : whole[name]
        if (resource instanceof TextureTable) return resource.view
        const isTextured = binding === "texture" && resource !== undefined && "buffer" in resource
        return isTextured ? this.textures.copy(slot++, resource) : this.#bind(resource, kernel, binding)
      })
      this.encoder.dispatch(kernel, resources, params, { groups: groups(rows), rows, work: (work * rows) / total })
    }
  }

  write(tensor: Tensor, data: Float32Array | Uint32Array): void {
    if (this.encoder.captured) throw new Error("An upload cannot be replayed.")
    // The queue would apply this write before commands that are recorded and not yet submitted.
    this.encoder.submit()
    this.gpu.queue.writeBuffer(tensor.buffer, tensor.offset, data.buffer, data.byteOffset, data.byteLength)
  }

  clear(tensor: Tensor): void {
    this.encoder.transfer((commands) => commands.clearBuffer(tensor.buffer, tensor.offset, byteLength(tensor)))
  }

  /** A function is asked again at each replay. */
  copy(from: Tensor, to: Tensor | (() => Tensor)): void {
    this.encoder.transfer((commands) => {
      const { buffer, offset } = typeof to === "function" ? to() : to
      commands.copyBufferToBuffer(from.buffer, from.offset, buffer, offset, byteLength(from))
    })
  }

  async read(tensor: Tensor): Promise<Float32Array<ArrayBuffer>> {
    if (byteLength(tensor) === 0) return new Float32Array()
    const staging = this.gpu.createBuffer({ size: byteLength(tensor), usage: Usage.readback })
    try {
      this.copy(tensor, { ...tensor, buffer: staging, offset: 0 })
      this.encoder.submit()
      await this.#wait(staging.mapAsync(mapForReading))
      return new Float32Array(staging.getMappedRange().slice(0))
    } finally {
      staging.destroy()
    }
  }

  /** Waits until everything recorded has run. */
  async finish(): Promise<void> {
    this.encoder.submit()
    await this.#wait(this.gpu.queue.onSubmittedWorkDone())
  }

  /** Long work calls this now and then. It keeps the queue short, lets the event loop turn, and heeds interruption. */
  async pace(): Promise<void> {
    if (this.encoder.totalWork - this.#paced.work < this.limits.submissionWork) return
    const earlier = this.#paced.done
    this.encoder.submit()
    this.#paced = { work: this.encoder.totalWork, done: this.gpu.queue.onSubmittedWorkDone().catch(() => {}) }
    await this.#wait(earlier)
    this.#signal?.throwIfAborted()
  }

  #bind(
    resource: Tensor | GPUTextureView | undefined,
    kernel: Kernel,
    binding: Binding
  ): GPUBufferBinding | GPUTextureView {
    if (resource && !("buffer" in resource)) return resource
    const size = resource ? byteLength(resource) : 0
    // WebGPU refuses an empty binding.
    if (!resource || size === 0) return { buffer: this.#unused[binding.startsWith("write") ? "write" : "read"] }
    if (size > this.limits.bindingBytes) throw tooLarge(`The ${kernel.name} kernel`, size, this.limits.bindingBytes)
    return { buffer: resource.buffer, offset: resource.offset, size }
  }

  /** WebGPU reports faults on the side and carries on with zeros, so no result leaves before they are checked. */
  async #guarded<A>(batch: (arena: Arena) => A | Promise<A>, signal: AbortSignal): Promise<A> {
    this.#throwIfLost()
    this.#signal = signal
    const start = performance.now()
    const filters = ["internal", "validation", "out-of-memory"] as const
    for (const filter of filters) this.gpu.pushErrorScope(filter)
    using arena = this.arena()
    const [outcome] = await Promise.allSettled([Promise.try(batch, arena)])
    this.encoder.submit()
    const [memory, ...others] = await Promise.all(filters.map(() => this.gpu.popErrorScope().catch(() => null)))
    this.meter.busySeconds += (performance.now() - start) / 1000
    if (memory) {
      throw new ComputeError({
        reason: "OutOfMemory",
        message: `The device ran out of memory: ${memory.message.split("\n")[0]}`,
        remedy: "Use a smaller model, shorter episodes or fewer of them at once."
      })
    }
    this.#throwIfLost()
    const fault = others.find((error) => error !== null)
    if (fault) {
      throw new ComputeError({
        reason: "Internal",
        message: `The device refused a command: ${fault.message.trim()}`,
        remedy: "Run `effect-grpo doctor`, and report this with its output."
      })
    }
    if (outcome.status === "rejected") throw outcome.reason
    return outcome.value
  }

  #throwIfLost(): void {
    if (this.#lost === undefined) return
    throw new ComputeError({
      reason: "DeviceLost",
      message: `The WebGPU device was lost: ${this.#lost.split("\n")[0]}`,
      remedy: "Start again from the last saved adapter. If it recurs, update the GPU's driver."
    })
  }

  /**
   * Dawn polls without sleeping while work is pending, which takes a core from a software driver. Nap between polls,
   * for a small share of the wait so far.
   */
  async #wait(pending: Promise<unknown>): Promise<void> {
    let waiting = this.software
    const start = performance.now()
    const nap = (): void => {
      if (!waiting) return
      Atomics.wait(napCell, 0, 0, Math.min(4, Math.max(0.2, (performance.now() - start) / 24)))
      setImmediate(nap)
    }
    setImmediate(nap)
    await pending.finally(() => (waiting = false))
  }
}
