// The programs and libraries that Graphlathe is built and tested with.
import { delimiter, join } from "node:path";

import { environment } from "./conda.mjs";
import { root } from "./shell.mjs";

const TOOLCHAIN = {
  name: "toolchain",
  packages: [
    ...["emscripten=4.0.9", "clang=21.1.8", "clangxx", "lld", "llvm-tools", "compiler-rt"],
    ...["cmake=4.4", "ninja", "ccache", "python=3.15", "nodejs=26"],
    ...["clang-format", "clang-tools", "ruff=0.16"],
    ...["catch2=3.16", "cli11=2.7", "flatbuffers=25.12", "libhwy=1.4", "nlohmann_json=3.12", "xxhash=0.8"],
  ],
  // The Emscripten package asks for Binaryen 117, which lacks passes that Emscripten runs.
  overrides: ["binaryen=121"],
};

const FIREFOX = { name: "firefox", packages: ["firefox=157", "gtk3", "alsa-lib"] };

/** The variables under which commands find the toolchain first. */
export async function toolchain() {
  const folder = await environment(TOOLCHAIN);
  const programs = [join(folder, "bin"), join(root, "node_modules", ".bin")];
  return {
    ...process.env,
    PATH: [...programs, process.env.PATH].join(delimiter),
    CMAKE_PREFIX_PATH: folder,
    // With paths relative to the clone, all clones share compiled objects.
    CCACHE_BASEDIR: root,
    CCACHE_NOHASHDIR: "1",
    // For precompiled headers; see cmake/core.cmake.
    CCACHE_PCH_EXTSUM: "1",
    CCACHE_SLOPPINESS: "pch_defines,time_macros",
  };
}

/** How to start Firefox. */
export async function firefox() {
  const folder = await environment(FIREFOX);
  return {
    executablePath: join(folder, "bin", "FirefoxApp", "firefox"),
    env: { ...process.env, LD_LIBRARY_PATH: join(folder, "lib") },
  };
}
