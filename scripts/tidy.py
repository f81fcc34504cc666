"""Runs clang-tidy on every C and C++ source of a build: tidy.py BUILD_FOLDER."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Unit = tuple[list[str], list[Path]]


def units(build: Path) -> list[Unit]:
    """The flags and the files of all that the build compiles as one source, the largest first."""
    found: list[Unit] = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        files = [file]
        if file.parent.name == "Unity":
            files = [Path(name) for name in re.findall(r'#include "(.+)"', file.read_text())]
        files = [own for own in files if own.suffix in (".c", ".cpp") and build not in own.parents]
        words = shlex.split(entry["command"])  # The last ones name the output and the file.
        if files and all(files != others for _, others in found):
            found.append((words[1 : words.index("-o")], files))
    return sorted(found, key=lambda unit: -len(unit[1]))


def check(unit: Unit) -> str:
    """Returns what is wrong with the files."""
    flags, files = unit
    # The analyser looks into the sources that a file includes only if its name says UnifiedSource.
    with tempfile.NamedTemporaryFile("w", prefix="UnifiedSource", suffix=files[0].suffix) as source:
        source.writelines(f'#include "{file}"  // NOLINT\n' for file in files)
        source.flush()
        command = ["clang-tidy-19", "-quiet", "--config-file=.clang-tidy", source.name, "--"]
        run = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    return run.stdout + run.stderr if run.returncode != 0 else ""


def main() -> int:
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(check, units(Path(sys.argv[1]).resolve())):
            print(findings, end="", flush=True)
            failed = failed or findings != ""
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
