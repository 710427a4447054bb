// Joins a compiled module, the generated glue and the host.
import glue, { type Core } from "./core.js";
import { attempt } from "./host.js";

/** `overrides` replace the imports of those names that the glue defines. */
export function instantiate(module: WebAssembly.Module, overrides: Record<string, object> = {}): Promise<Core> {
  return glue({
    attempt,
    instantiateWasm(imports, done) {
      Object.assign(imports.env ?? {}, overrides);
      done(new WebAssembly.Instance(module, imports));
    },
  });
}
