"""The command line of each `--tool peer:NAME`."""

import shutil
import subprocess
import sys
from pathlib import Path

from ..harness.storage import CACHE, create_cached

# Each peer that has a NAME.mjs in this directory, and its npm package.
NPM_PACKAGES = {"onnxsim": "onnxsim@0.7.3", "ort-web": "onnxruntime-web@1.31.1"}


def install_npm_peers() -> Path:
    """Returns the directory that contains their node_modules."""

    def install(directory: Path) -> None:
        directory.mkdir()
        subprocess.run(["npm", "install", "--silent", "--prefix", directory, *NPM_PACKAGES.values()], check=True)

    return create_cached(CACHE / "js" / "+".join(NPM_PACKAGES.values()), install)


def get_peer_command(name: str) -> list[str]:
    if name in NPM_PACKAGES:
        # Node.js resolves a package from the directory of the importing script.
        return ["node", shutil.copy(Path(__file__).with_name(f"{name}.mjs"), install_npm_peers())]
    return [sys.executable, "-P", "-m", f"{__package__}.command", name]
