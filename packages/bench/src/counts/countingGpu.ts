/** A card that runs nothing and allocates nothing, and counts what it is asked for. Its limits are an NVIDIA card's. */
import { Device, submissionWorkAt, tunings } from "@effect-grpo/compute/internal"
import type { Gpu } from "@effect-grpo/core"

export interface Counts {
  dispatches: number
  submits: number
  readbacks: number
  bindGroups: number
  copies: number
  /** By kernel, the workgroups of each dispatch. */
  readonly workgroups: Map<string, Array<number>>
}

export interface CountingGpu {
  readonly gpu: Gpu["Service"]
  /** What has been counted since the last call. */
  readonly take: () => Counts
  /** The most bytes that buffers and textures have held at once. */
  readonly peakBytes: () => number
  /** Called as each result is read back. */
  onReadback: () => void
}

/** The matmul rate in f32 that the card is taken to have. A real one's is measured. */
export const assumedRate = 2e13

const noCounts = (): Counts => ({
  dispatches: 0,
  submits: 0,
  readbacks: 0,
  bindGroups: 0,
  copies: 0,
  workgroups: new Map()
})

const nothing = (): void => {}
const handle = (): object => ({})

export const countingGpu = (): CountingGpu => {
  let counts = noCounts()
  let [bytes, peakBytes, token] = [0, 0, 0]
  const holding = (size: number): { readonly destroy: () => void } => {
    peakBytes = Math.max(peakBytes, (bytes += size))
    return { destroy: () => (bytes -= size) }
  }
  const copy = (): number => counts.copies++

  let kernel = ""
  const pass = {
    setPipeline: ({ label }: { readonly label: string }) => (kernel = label),
    setBindGroup: nothing,
    dispatchWorkgroups: (across: number, down: number) => {
      counts.dispatches++
      if (!counts.workgroups.get(kernel)?.push(across * down)) counts.workgroups.set(kernel, [across * down])
    },
    end: nothing
  }
  const encoder = { beginComputePass: () => pass, copyBufferToBuffer: copy, clearBuffer: copy, finish: handle }
  const device = {
    lost: new Promise(nothing),
    queue: {
      submit: () => counts.submits++,
      writeBuffer: nothing,
      writeTexture: nothing,
      onSubmittedWorkDone: async () => {}
    },
    createBuffer: ({ size }: { readonly size: number }) => ({
      size,
      ...holding(size),
      mapAsync: async () => {
        counts.readbacks++
        counting.onReadback()
      },
      // A drawn token is the first of four values. They all differ, and anything else need only be finite.
      getMappedRange: () => new Float32Array(size / 4).map((_, at) => (at % 4 === 0 ? token++ % 1000 : -1)).buffer
    }),
    createTexture: ({ size: [width, height] }: { readonly size: readonly [number, number] }) => ({
      ...holding(16 * width * height),
      createView: handle
    }),
    createBindGroup: () => ({ number: counts.bindGroups++ }),
    createBindGroupLayout: handle,
    createPipelineLayout: handle,
    createShaderModule: handle,
    createComputePipeline: ({ label }: { readonly label: string }) => ({ label }),
    createCommandEncoder: () => encoder,
    pushErrorScope: nothing,
    popErrorScope: async () => null
  }

  const limits = {
    bindingBytes: 2 ** 30,
    bufferBytes: 2 ** 32,
    offsetAlignment: 256,
    textureSide: 8192,
    groupsPerDimension: 65_535,
    submissionWork: submissionWorkAt(assumedRate)
  }
  const features = { subgroupLanes: 32, matrices: { m: 16, n: 16, k: 16, lanes: 32, pinned: false } }
  const info = {
    name: "counting",
    driver: "none",
    software: false,
    kernels: tunings.gpu.name,
    variants: { matmul: "custom", attention: "shared", delta: "shared" },
    maxBindingBytes: limits.bindingBytes,
    maxBufferBytes: limits.bufferBytes
  }
  const counting: CountingGpu = {
    gpu: { info, handle: new Device(device as unknown as GPUDevice, limits, tunings.gpu, features, false) },
    take: () => {
      const taken = counts
      counts = noCounts()
      return taken
    },
    peakBytes: () => peakBytes,
    onReadback: nothing
  }
  return counting
}
