/** Keeps the page's texts within bounds. */
const longestText = 20_000

export const cut = (text: string): string =>
  text.length > longestText
    ? `${text.slice(0, longestText).toWellFormed()}\n[${text.length - longestText} more characters are in the run's log]`
    : text

/** What messages that differ only in their numbers have in common. */
export const withoutNumbers = (text: string): string => text.replaceAll(/\d+(?:\.\d+)?/g, "#")

const longestLine = 300

/** For a list or a tally. */
export const shorten = (text: string): string =>
  text.length > longestLine ? `${text.slice(0, longestLine).toWellFormed()}…` : text
