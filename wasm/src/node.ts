// The package's entry point in Node.js, which has files, and where `fetch` cannot read them.
import { readFile } from "node:fs/promises";

import { nodeFiles } from "./node-files.js";
import { platform } from "./platform.js";

platform.readModule = (url) => readFile(url);
platform.files = () => nodeFiles;

export * from "./index.js";
