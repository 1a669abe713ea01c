import type { RunView } from "../contents.ts"
import type { Address } from "./address.ts"
import type { Child, Dom } from "./dom.ts"
import type { Item, Search } from "./search.ts"

export interface Chosen {
  readonly run: RunView
  readonly search: Search
}

/** The filters, the commonest failures and a page of episodes. `show` is given the one that the address names, or else the first. */
export const episodeList = (
  { button, count, figure, h, percent, replace, signed, table }: Dom,
  address: Address,
  runs: ReadonlyArray<RunView>,
  chosen: () => Chosen,
  show: (item: Item | undefined) => void
): HTMLElement => {
  const [pageSize, mostCauses] = [50, 8]
  const fields: Array<HTMLInputElement | HTMLSelectElement> = []

  const filter = (values: Readonly<Record<string, string>>, how?: "replace"): void => {
    address.set({ ...values, episode: "", page: "" }, how)
    // So that the address holds the episode that is on the screen, however the run grows.
    address.set({ episode: matching().listed[0]?.id ?? "" }, "replace")
  }

  // Fields are made once and never replaced, so they keep the focus and what is being typed.
  const input = (name: string, title: string, placeholder: string): HTMLElement => {
    const field = Object.assign(h("input") as HTMLInputElement, { name, placeholder, type: "search" })
    let isTyping = false
    field.oninput = () => {
      filter({ [name]: field.value }, isTyping ? "replace" : undefined)
      isTyping = true
    }
    field.onblur = () => (isTyping = false)
    addEventListener("hashchange", () => (isTyping = false))
    fields.push(field)
    return h(`label.${name}-field`, title, field)
  }
  const menu = (name: string, title: string, first: string, others: ReadonlyArray<string>): HTMLElement => {
    const field = Object.assign(h("select") as HTMLSelectElement, { name })
    field.append(new Option(first, ""), ...others.map((value) => new Option(value)))
    field.onchange = () => filter({ [name]: field.value, ...(name === "run" && { cause: "", pair: "" }) })
    fields.push(field)
    return h("label", title, field)
  }
  const filters = h(
    "div.filters",
    runs.length > 1 &&
      menu(
        "run",
        "Run",
        runs[0]!.name,
        runs.slice(1).map(({ name }) => name)
      ),
    input("search", "Search", "text or an error"),
    menu("show", "Show", "all", ["passed", "not passed", "with an error", "with text"]),
    input("step", "Step", "all"),
    input("task", "Task", "all"),
    menu("ending", "Ending", "all", ["finished", "replied", "turn_limit", "token_limit", "failed"]),
    menu("sort", "Sort", "earliest first", [
      "latest first",
      "lowest reward",
      "highest reward",
      "lowest advantage",
      "highest advantage",
      "most tokens",
      "fewest tokens"
    ])
  )

  let cached:
    | { readonly key: string; readonly found: ReadonlyArray<Item>; readonly listed: ReadonlyArray<Item> }
    | undefined
  const matching = (): NonNullable<typeof cached> => {
    const values = Object.fromEntries(fields.map(({ name }) => [name, address.get(name)]))
    const key = JSON.stringify([values, address.get("cause")])
    if (cached?.key === key) return cached
    const [found, cause] = [chosen().search.find(values as never), address.get("cause")]
    return (cached = { key, found, listed: cause ? found.filter((item) => item.cause === cause) : found })
  }

  const tally = (found: ReadonlyArray<Item>): Child => {
    const counts = new Map<string, number>()
    for (const { cause } of found) if (cause !== undefined) counts.set(cause, (counts.get(cause) ?? 0) + 1)
    const own = address.get("cause")
    const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, mostCauses)
    if (own && !commonest.some(([cause]) => cause === own)) commonest.push([own, counts.get(own) ?? 0])
    const rows = commonest.map(([cause, episodes]) => [
      Object.assign(
        button(`cause ${cause}`, cause, () => filter({ cause: cause === own ? "" : cause })),
        { ariaPressed: String(cause === own) }
      ),
      episodes.toLocaleString("en"),
      percent(episodes / (found.length || 1))
    ])
    return rows.length > 0 && h("div.tally", table(["Why it did not pass", "Episodes", "Share"], rows))
  }

  const row = (item: Item, isCurrent: boolean): ReadonlyArray<Child> => [
    Object.assign(
      button(item.id, item.id, () => address.set({ episode: item.id })),
      { ariaCurrent: String(isCurrent) }
    ),
    String(item.task),
    item.ending,
    figure(item.outcome),
    figure(item.reward),
    signed(item.advantage),
    figure(item.tokens),
    item.errors.at(-1)
  ]

  const results = h("div")
  /** Within the list alone: the page stays where it is. */
  const revealCurrent = (): void => {
    const [box, own] = [".list .scroll", ".list [aria-current=true]"].map((selector) => results.querySelector(selector))
    if (!box || !own) return
    const top = own.getBoundingClientRect().top - box.getBoundingClientRect().top
    if (top < 0 || top > box.clientHeight - own.clientHeight) box.scrollTop += top - box.clientHeight / 2
  }
  address.watch(() => {
    for (const field of fields) if (field.value !== address.get(field.name)) field.value = address.get(field.name)
    const { run, search } = chosen()
    const { found, listed } = matching()
    const id = address.get("episode")
    const current = id ? search.items.find((item) => item.id === id) : listed[0]
    const pages = Math.max(1, Math.ceil(listed.length / pageSize))
    const wanted = Number(address.get("page")) || Math.floor(listed.indexOf(current!) / pageSize) + 1
    const page = Math.min(pages, Math.max(1, Math.floor(wanted)))
    // A disabled button would lose the focus.
    const turn = (label: string, to: number): HTMLElement =>
      Object.assign(
        button(label, label, () => to >= 1 && to <= pages && address.set({ page: to })),
        { ariaDisabled: String(to < 1 || to > pages) }
      )
    const withText = run.groups.reduce((total, { episodes }) => total + episodes.length, 0)
    const sampled =
      `The page has the text of a sample: ${withText.toLocaleString("en")} of the ${count(search.items.length, "episode")} listed. ` +
      "Of the others, a search sees only the errors." +
      (search.items.length < run.episodes
        ? ` Only the latest of the run's ${count(run.episodes, "episode")} are listed.`
        : "")
    const heads = [
      "Step/group/episode",
      "Task",
      "Ending",
      "Outcome",
      "Reward",
      "Advantage",
      "Sampled tokens",
      "Last error"
    ]
    replace(
      results,
      withText < search.items.length && h("p.notice", sampled),
      tally(found),
      listed.length > 0 &&
        h(
          "div.list",
          table(
            heads,
            listed.slice((page - 1) * pageSize, page * pageSize).map((item) => row(item, item === current))
          )
        ),
      h(
        "div.filters",
        Object.assign(
          h(
            "span.muted.position",
            listed.length > 0 ? `${count(listed.length, "episode")}, page ${page} of ${pages}` : "No episode matches"
          ),
          { role: "status" }
        ),
        pages > 1 && turn("Previous page", page - 1),
        pages > 1 && turn("Next page", page + 1)
      )
    )
    requestAnimationFrame(revealCurrent)
    show(current)
  })
  return h("div", filters, results)
}
