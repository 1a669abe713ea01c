/** How far two sequences agree, given that they do up to `from`. */
export const sharedLength = (a: ReadonlyArray<number>, b: ReadonlyArray<number>, from = 0): number => {
  let length = from
  while (length < a.length && a[length] === b[length]) length++
  return length
}
