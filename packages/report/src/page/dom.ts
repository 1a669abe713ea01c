/// <reference lib="dom" />

export type Child = Node | string | false | undefined

export interface Dom {
  /** `h("div.a.b", ...)`. A string becomes a text node, so nothing from a model or a tool is ever read as markup. */
  readonly h: (selector: string, ...children: ReadonlyArray<Child>) => HTMLElement
  /** `key` names it again after it has been drawn anew, so that it keeps the focus. */
  readonly button: (key: string, label: string, onclick: () => void) => HTMLButtonElement
  readonly replace: (parent: HTMLElement, ...children: ReadonlyArray<Child>) => void
  /** Its buttons are one stop for the Tab key, and the arrows move among them. */
  readonly table: (heads: ReadonlyArray<string>, rows: ReadonlyArray<ReadonlyArray<Child>>) => HTMLElement
  readonly section: (id: string, title: string, ...children: ReadonlyArray<Child>) => HTMLElement
  /** To three significant digits. */
  readonly figure: (value: number | null | undefined) => string
  readonly signed: (value: number) => string
  readonly percent: (share: number) => string
  readonly count: (value: number, noun: string) => string
}

export const makeDom = (): Dom => {
  const h: Dom["h"] = (selector, ...children) => {
    const [tag, ...classes] = selector.split(".")
    const element = document.createElement(tag!)
    element.classList.add(...classes)
    for (const child of children) if (child) element.append(child)
    return element
  }
  const figure: Dom["figure"] = (value) => {
    if (value === null || value === undefined) return "–"
    const size = Math.abs(value)
    if (size >= 100) return Math.round(value).toLocaleString("en")
    return size > 0 && size < 1e-4 ? value.toExponential(1) : String(Number(value.toPrecision(3)))
  }
  return {
    h,
    figure,
    signed: (value) => `${value > 0 ? "+" : ""}${figure(value)}`,
    count: (value, noun) => `${value.toLocaleString("en")} ${noun}${value === 1 ? "" : "s"}`,
    section: (id, title, ...children) => Object.assign(h("section", h("h2", title), ...children), { id }),
    percent: (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`),
    button: (key, label, onclick) => {
      const button = Object.assign(h("button", label) as HTMLButtonElement, { onclick })
      button.dataset.key = key
      return button
    },
    replace: (parent, ...children) => {
      const { activeElement: focused } = document
      const key = parent.contains(focused) ? (focused as HTMLElement).dataset.key : undefined
      const scrolled = [...parent.querySelectorAll(".scroll")].map(({ scrollTop }) => scrollTop)
      parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)))
      parent.querySelectorAll(".scroll").forEach((box, at) => (box.scrollTop = scrolled[at] ?? 0))
      if (key) parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true })
    },
    table: (heads, rows) => {
      const body = h("tbody")
      // On a phone each row is a block, in which a cell is named by its head.
      const cell = (child: Child, at: number): HTMLElement => {
        const element = h("td", child && h("span", child))
        element.dataset.head = heads[at]
        return element
      }
      for (const row of rows) body.append(h("tr", ...row.map(cell)))
      const buttons = [...body.querySelectorAll("button")]
      const makeStop = (stop: unknown): void =>
        buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1))
      makeStop(buttons.find((button) => button.ariaCurrent === "true") ?? buttons[0])
      body.addEventListener("focusin", ({ target }) => makeStop(target))
      body.addEventListener("keydown", (event) => {
        const at = buttons.indexOf(event.target as HTMLButtonElement)
        const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: buttons.length - 1 }[event.key]
        if (to === undefined) return
        event.preventDefault()
        buttons[to]?.focus()
      })
      return h("div.scroll", h("table", h("thead", h("tr", ...heads.map((head) => h("th", head)))), body))
    }
  }
}
