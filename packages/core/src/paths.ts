import { homedir } from "node:os"

/** The `~/runs` of a config file, or of `--out=~/runs`, has not been through a shell. */
export const expandHome = (path: string): string => path.replace(/^~(?=$|[/\\])/, () => homedir())
