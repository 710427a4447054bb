// Installing from a git URL, for which npm has the package built.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { root } from "../../tools/shell.mjs";
import { assertPackageWritesAsNative, execute, outside } from "./support.mjs";

const [repository, project] = [outside(), outside()];

// A repository of the files as they are now, committed or not, since the native build was made from those.
before(() => {
  const names = execute(root, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0");
  for (const name of names.filter((name) => name !== "" && fs.existsSync(join(root, name))))
    fs.cpSync(join(root, name), join(repository, name));
  const settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  execute(repository, ["git", "init", "--quiet"]);
  execute(repository, ["git", "add", "--all"]);
  execute(repository, ["git", ...settings, "commit", "--quiet", "--message", "Everything"]);
});

test("`npm install` in a clone builds nothing", () => {
  assert.match(execute(repository, ["npm", "install", "--omit=dev", "--no-audit"]), /prepare/);
  assert(!fs.existsSync(join(repository, "build")));
});

test("installed from a git URL, the package writes what the native build does, and has the site", () => {
  fs.writeFileSync(join(project, "package.json"), "{}");
  execute(project, ["npm", "install", "--no-audit", `git+${pathToFileURL(repository).href}`]);
  assertPackageWritesAsNative(project);
  assert(fs.existsSync(join(project, "node_modules/graphlathe/build/site/index.html")));
});
