// What `cmake --install` leaves, after it has been moved elsewhere.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";

import { buildCppExample } from "../../tools/examples.mjs";
import { cache, root } from "../../tools/shell.mjs";
import { toolchain } from "../../tools/toolchain.mjs";
import { assertHasLicenses, assertWritesAsNative, CORE_LIBRARIES, execute, outside } from "./support.mjs";

const folder = outside();
const prefix = join(folder, "moved");
const command = join(prefix, "bin/graphlathe");
const env = await toolchain();

before(() => {
  execute(root, ["npm", "run", "toolchain", "--", "cmake", "--install", "build/native", "--prefix", `${folder}/first`]);
  fs.renameSync(join(folder, "first"), prefix);
});

test("the command writes what the build does, with an empty environment", () => {
  assertWritesAsNative(folder, (...files) => execute(folder, [command, ...files], {}));
});

test(
  "the command needs only the C library, and looks for it nowhere else",
  { skip: process.platform !== "linux" },
  () => {
    const dynamic = execute(folder, ["llvm-readelf", "--dynamic", command], env);
    assert.doesNotMatch(dynamic, /RPATH|RUNPATH/);
    const needed = dynamic.match(/(?<=Shared library: \[)[^\]]+/g) ?? [];
    assert(needed.some((name) => name.startsWith("libc.so")));
    for (const name of needed) assert.match(name, /^(libc|libm|libpthread|ld-linux[\w-]*)\.so/);
  },
);

test("no CMake file names the checkout or the toolchain", () => {
  const files = fs.readdirSync(prefix, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".cmake"));
  assert(files.length > 0);
  for (const name of files) {
    const text = fs.readFileSync(join(prefix, name), "utf8");
    assert(!text.includes(root) && !text.includes(cache), name);
  }
});

test("the licences are installed", () => {
  assertHasLicenses(join(prefix, "share/doc/graphlathe/licenses.txt"), ["Graphlathe", ...CORE_LIBRARIES]);
});

test("examples/cpp-pass builds against the library, and its rule applies where it should", () => {
  const program = buildCppExample(env, prefix, join(folder, "example"));
  const printed = execute(folder, [program, join(root, "examples/cpp-pass/model.onnxtxt"), "result.onnxtxt"]);
  assert.match(printed, /^negated-max-into-min: 1$/m);
  assert.match(printed, /^equal/m);
  const result = fs.readFileSync(join(folder, "result.onnxtxt"), "utf8");
  assert.match(result, /least = Min \(a, b\)/);
  assert.match(result, /other = Neg \(shared\)/);
});
