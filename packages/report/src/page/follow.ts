import type { Dom } from "./dom.ts"

interface Place {
  readonly top: number
  readonly boxes: ReadonlyArray<readonly [number, number]>
  readonly focus: string | undefined
  readonly caret: number | undefined
}

interface Follower {
  /** Undefined once the run has ended. */
  readonly control: HTMLElement | undefined
  /** Goes back to where the reader was before the page reloaded itself. */
  readonly restore: () => void
}

/** A file cannot ask whether it has changed, so the page of a run in progress reloads itself while its reader is still. */
export const follow = ({ h }: Dom, writtenAt: number | undefined, isBusy: () => boolean): Follower => {
  const boxes = (): Array<Element> => [...document.querySelectorAll(".scroll, .group, .pairs, pre")]
  const restore = (): void => {
    const place = (history.state as { readonly place?: Place } | null)?.place
    history.replaceState({}, "")
    if (!place) return
    requestAnimationFrame(() => {
      boxes().forEach((box, at) => box.scrollTo(...(place.boxes[at] ?? [0, 0])))
      const name = CSS.escape(place.focus ?? "")
      const focused = document.querySelector<HTMLElement>(`[data-key="${name}"], [name="${name}"]`)
      focused?.focus({ preventScroll: true })
      if (place.caret !== undefined && focused instanceof HTMLInputElement)
        focused.setSelectionRange(place.caret, place.caret)
      scrollTo(0, place.top)
    })
  }
  if (writtenAt === undefined) return { control: undefined, restore }

  const box = Object.assign(h("input") as HTMLInputElement, { type: "checkbox", name: "follow", checked: true })
  // A run with long steps, or one that was killed, is looked at less often.
  const pause = Math.min(60_000, Math.max(5000, (Date.now() - writtenAt) / 4))
  let stillSince = Date.now()
  for (const name of ["keydown", "pointerdown", "pointermove", "wheel", "touchmove"])
    addEventListener(name, () => (stillSince = Date.now()), { passive: true })
  const timer = setInterval(() => {
    const isReading = isBusy() || String(getSelection()) !== ""
    if (!box.checked || document.hidden || isReading || Date.now() - stillSince < pause) return
    const focused = document.activeElement as HTMLInputElement | null
    const place: Place = {
      top: scrollY,
      boxes: boxes().map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]),
      focus: focused?.dataset.key ?? focused?.name,
      caret: focused?.selectionStart ?? undefined
    }
    clearInterval(timer)
    history.replaceState({ place }, "")
    location.reload()
  }, 500)
  return { control: h("label.follow", box, " Follow the run"), restore }
}
