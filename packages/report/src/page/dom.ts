/// <reference lib="dom" />

export type Child = Node | string | false | undefined

export interface Dom {
  /** `h("div.a.b", ...)`. A string becomes a text node, so nothing from a model or a tool is ever read as markup. */
  readonly h: (selector: string, ...children: ReadonlyArray<Child>) => HTMLElement
  readonly table: (heads: ReadonlyArray<string>, rows: ReadonlyArray<ReadonlyArray<Child>>) => HTMLElement
  readonly section: (id: string, title: string, ...children: ReadonlyArray<Child>) => HTMLElement
  /** To three significant digits. */
  readonly figure: (value: number | null | undefined) => string
  readonly signed: (value: number) => string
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
    table: (heads, rows) => {
      const body = h("tbody")
      for (const row of rows) body.append(h("tr", ...row.map((cell) => h("td", cell))))
      return h("div.scroll", h("table", h("thead", h("tr", ...heads.map((head) => h("th", head)))), body))
    }
  }
}
