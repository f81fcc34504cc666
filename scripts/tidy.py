"""Runs clang-tidy on every C and C++ file of a build: tidy.py BUILD_FOLDER.

Nine tenths of its time on a file go to the system headers, so files that are compiled alike are
checked together, as one source that includes them all.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Flags = tuple[str, ...]
Batch = tuple[Flags, list[Path]]


def batches(build: Path) -> list[Batch]:
    groups: dict[tuple[Flags, Path], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if file.suffix not in (".c", ".cpp") or build in file.parents:
            continue
        # clang cannot read GCC's precompiled headers. The last words name the output and the file.
        words = shlex.split(re.sub(r" -Winvalid-pch -include \S+", "", entry["command"]))
        groups[tuple(words[1 : words.index("-o")]), file.parent].append(file)
    return sorted(((key[0], files) for key, files in groups.items()), key=lambda b: -len(b[1]))


def check(batch: Batch) -> str:
    """Returns what is wrong with the files."""
    flags, files = batch
    # The analyser looks into the sources that a file includes only if its name says UnifiedSource.
    with tempfile.NamedTemporaryFile("w", prefix="UnifiedSource", suffix=files[0].suffix) as source:
        source.writelines(f'#include "{file}"  // NOLINT\n' for file in files)
        source.flush()
        command = ["clang-tidy-19", "-quiet", "--config-file=.clang-tidy", source.name, "--"]
        run = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    # Two files may each have a private name that is the same. The later one starts another batch.
    broken = re.findall(r"^(.+?):\d+:\d+: error: .*clang-diagnostic-", run.stdout, re.MULTILINE)
    for cut, file in enumerate(files):
        if cut > 0 and str(file) in broken:
            return check((flags, files[:cut])) + check((flags, files[cut:]))
    return run.stdout + run.stderr if run.returncode != 0 else ""


def main() -> int:
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(check, batches(Path(sys.argv[1]).resolve())):
            print(findings, end="", flush=True)
            failed = failed or findings != ""
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
