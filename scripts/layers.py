"""Fails if a source includes a header that its layer may not see (docs/architecture.md)."""

import re
import sys
from pathlib import Path

# A folder of core includes its own headers, and those of the folders on earlier lines.
LAYERS = [
    ["base"],
    ["array"],
    ["stage", "io"],
    ["stages", "backend"],
    ["pipeline"],
    ["execute"],
    ["verify"],
    ["report"],
    ["api"],
]
CORE = [f"core/{name}" for line in LAYERS for name in line]
# A worker is built without the libraries of the file formats.
WORKER = ["core/base", "core/array", "core/stage", "core/stages", "core/backend"]


def visible() -> dict[str, list[str]]:
    """For each folder, the others that it may include."""
    folders = {
        "cpu_reference": WORKER,
        "gpu": WORKER,
        "gpu/watch": [],
        "ui": CORE,
        "app": [*CORE, "ui", "cpu_reference"],
        "python": [*CORE, "cpu_reference"],
    }
    earlier: list[str] = []
    for line in LAYERS:
        own = [f"core/{name}" for name in line]
        for folder in own:
            folders[folder] = [one for one in earlier if folder not in WORKER or one in WORKER]
        earlier += own
    return folders


def layer_of(path: Path) -> str:
    nested = path.parts[0] == "core" or path.parts[:2] == ("gpu", "watch")
    return "/".join(path.parts[: 2 if nested else 1])


def main() -> int:
    allowed = visible()
    faults = []
    for root in ("app", "core", "cpu_reference", "gpu", "python", "ui"):
        for file in sorted(Path(root).rglob("*")):
            if file.suffix not in (".cpp", ".hpp", ".cu", ".cuh"):
                continue
            own = layer_of(file)
            if own not in allowed:
                faults.append(f"{file}: it is in no layer")
                continue
            for header in re.findall(r'^#include "(.+/.+)"', file.read_text(), re.MULTILINE):
                if layer_of(Path(header)) not in (own, *allowed[own], "include"):
                    faults.append(f"{file}: {own} may not include {header}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
