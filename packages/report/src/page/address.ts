/** What the page shows is in its address, so that a link, a reload and Back all work. */
export interface Address {
  /** Empty where the address has none. */
  readonly get: (name: string) => string
  /** An empty value removes its name. `replace` leaves no entry in the history. */
  readonly set: (values: Readonly<Record<string, number | string>>, how?: "push" | "replace") => void
  /** Calls it now, and after each change. */
  readonly watch: (render: () => void) => void
}

export const makeAddress = (): Address => {
  const watchers: Array<() => void> = []
  const current = (): URLSearchParams => new URLSearchParams(location.hash.slice(1))
  const notify = (): void => watchers.forEach((render) => render())
  addEventListener("hashchange", notify)
  return {
    get: (name) => current().get(name) ?? "",
    set: (values, how = "push") => {
      const next = current()
      for (const [name, value] of Object.entries(values)) {
        if (value === "") next.delete(name)
        else next.set(name, String(value))
      }
      if (String(next) === String(current())) return
      // An entry that the page made has a state, and one that was pasted has none.
      history[how === "push" ? "pushState" : "replaceState"]({}, "", `#${String(next)}`)
      notify()
    },
    watch: (render) => {
      watchers.push(render)
      render()
    }
  }
}
