import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["build", "tests/acceptance"]),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    // tsc checks names, in JavaScript files too.
    rules: { "no-undef": "off" },
  },
  {
    // Tests need no types. Those of the browser hold code that runs in a page.
    files: ["tests/**"],
    extends: [typescript.configs.disableTypeChecked],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { "no-undef": "error" },
  },
);
