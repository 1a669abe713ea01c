/** A minus that follows a word, a digit or a bracket is a hyphen or a subtraction. Commas part thousands only. */
const numberPattern =
  /(?:(?<![\p{L}\p{N})\]-])(-)\p{Sc}?)?(\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\p{L}\p{N}.])(?=\.\d))(?:\.(\d+))?(?:e([+-]?\d{1,4})(?!\d))?/giu

/** In one spelling for each value, and exact however many digits it has. */
export const lastNumber = (text: string): string | undefined => {
  const found = [...text.replaceAll("−", "-").replaceAll("{,}", ",").matchAll(numberPattern)].at(-1)
  if (found === undefined) return undefined
  const [, sign = "", whole = "", fraction = "", exponent = "0"] = found
  const digits = (whole.replaceAll(",", "") + fraction).replace(/^0+/, "")
  let end = digits.length
  while (digits[end - 1] === "0") end--
  return end === 0 ? "0" : `${sign}${digits.slice(0, end)}e${Number(exponent) - fraction.length + digits.length - end}`
}
