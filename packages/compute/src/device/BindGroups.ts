/**
 * Reuses bind groups, which cost the host more than the rest of a dispatch. The pool hands out its buffers in the same
 * order for the same work, so a layer, a round or a gradient binds what an earlier one did.
 */
export class BindGroups {
  readonly #device: GPUDevice
  readonly #most: number
  readonly #numbers = new WeakMap<object, number>()
  #next = 0
  #recent = new Map<string, GPUBindGroup>()
  #older = new Map<string, GPUBindGroup>()

  /** It keeps at least the `most` that were last used, and at most twice as many. */
  constructor(device: GPUDevice, most: number) {
    this.#device = device
    this.#most = most
  }

  get(layout: GPUBindGroupLayout, resources: ReadonlyArray<GPUBufferBinding | GPUTextureView>): GPUBindGroup {
    let key = String(this.#numberOf(layout))
    for (const resource of resources) {
      key +=
        "buffer" in resource
          ? `,${this.#numberOf(resource.buffer)} ${resource.offset} ${resource.size}`
          : `,${this.#numberOf(resource)}`
    }
    const known = this.#recent.get(key)
    if (known) return known
    const group =
      this.#older.get(key) ??
      this.#device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) })
    if (this.#recent.size === this.#most) [this.#older, this.#recent] = [this.#recent, new Map()]
    this.#recent.set(key, group)
    return group
  }

  #numberOf(object: object): number {
    if (!this.#numbers.has(object)) this.#numbers.set(object, this.#next++)
    return this.#numbers.get(object)!
  }
}
