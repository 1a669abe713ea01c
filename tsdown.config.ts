import { defineConfig } from "tsdown"
import manifest from "./package.json" with { type: "json" }
import { withSettingComments } from "./scripts/settingComments.ts"

const subpaths = Object.entries(manifest.exports).filter(([subpath]) => subpath !== ".")

export default defineConfig({
  entry: {
    ...Object.fromEntries(subpaths.map(([subpath, target]) => [subpath.slice(2), target["effect-grpo-source"]])),
    bin: "packages/cli/src/bin.ts"
  },
  tsconfig: "tsconfig.build.json",
  dts: { entry: "packages/*/src/index.ts" },
  plugins: [
    {
      name: "setting-comments",
      generateBundle: (_, bundle) => {
        for (const [name, file] of Object.entries(bundle))
          if (name.endsWith(".d.ts") && file.type === "chunk") file.code = withSettingComments(file.code)
      }
    }
  ],
  // An old Node must be able to parse the package, or it could not be told that it is too old.
  target: "node18",
  fixedExtension: false
})
