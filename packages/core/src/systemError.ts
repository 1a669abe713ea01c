/** The system's own words, such as "no space left on device", without Node's code and call around them. */
export const systemWords = (message: string): string | undefined => /^E[A-Z]+: ([^,]+)/.exec(message)?.[1]
