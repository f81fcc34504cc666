"""Makes an installation run on any host with glibc, and prints the oldest glibc that will do.

Every library that it needs but glibc's, CUDA's and MPI's is copied into lib/lockstep, with its
licence, under a name of its own. The copies of the C++ and OpenMP runtimes get symbol versions of
their own as well. So Lockstep can share a process with older or newer copies of any of them.
"""

import argparse
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from elf import Elf, is_elf

FROM_THE_HOST = re.compile(
    r"(ld-linux.*|lib(c|m|mvec|dl|rt|util|pthread|resolv|gcc_s|mpi|cuda|cudart|cufft|cublas|cublasLt"
    r"|cusolver|cusparse|nvrtc|nvJitLink))\.so.*"
)
RUNTIME_VERSIONS = ("GLIBCXX_", "CXXABI_", "GOMP_", "OMP_")
CUDA_MODULES = ("cuda.so", "cuda-jit.so", "dense.so", "compiler.so", "watch.so")
QT_PLUGINS = (
    "platforms/libqoffscreen.so",
    "platforms/libqxcb.so",
    "platforms/libqwayland*.so",
    "wayland-decoration-client/libbradient.so",
    "wayland-shell-integration/libxdg-shell.so",
)
HEADERS = ("CLI/CLI.hpp", "eigen3/Eigen/Core", "nlohmann/json.hpp", "toml++/toml.h", "xxhash.h")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Origin:
    """The system, or the conda environment, that the libraries come from."""

    def __init__(self, prefix: Path, licences: Path) -> None:
        self.prefix = prefix
        self.licences = licences
        self.packages: dict[Path, tuple[str, Path]] = {}
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_text())
            texts = Path(package["extracted_package_dir"], "info")
            self.packages.update(
                {prefix / file: (package["name"], texts) for file in package["files"]}
            )
        licences.mkdir(parents=True, exist_ok=True)
        shutil.copytree("/usr/share/common-licenses", licences / "common-licenses")

    def find(self, library: str) -> Path:
        if self.packages:
            return (self.prefix / "lib" / library).resolve(strict=True)
        known = re.search(rf"\t{re.escape(library)} .* => (.+)", output_of("/sbin/ldconfig", "-p"))
        if not known:
            raise FileNotFoundError(library)
        return Path(known[1]).resolve()

    def credit(self, file: Path) -> None:
        """Copies the licence of the package that a file is from."""
        if self.packages:
            name, info = self.packages[file]
            if (info / "licenses").is_dir():
                shutil.copytree(info / "licenses", self.licences / name, dirs_exist_ok=True)
            else:
                (self.licences / name).write_text(
                    json.loads((info / "about.json").read_text())["license"] + "\n"
                )
            return
        # dpkg may know /usr/lib as /lib.
        query = ["dpkg-query", "-S", str(file), str(file).removeprefix("/usr")]
        owner = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split(
            ":"
        )[0]
        shutil.copy(f"/usr/share/doc/{owner}/copyright", self.licences / owner)

    def copy(self, file: Path, to: Path) -> None:
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, to)
        self.credit(file)


def own_name(library: str) -> str:
    return library.replace(".so", "-lockstep.so", 1)


def add_data(root: Path, origin: Origin) -> None:
    for header in HEADERS:
        origin.credit(origin.prefix / "include" / header)
    origin.copy(
        next(origin.prefix.glob("share/*dcmtk*/dicom.dic")), root / "share/lockstep/dicom.dic"
    )
    if not (root / "bin/lockstep-gui").exists():
        return
    plugins = next(origin.prefix.glob("lib/**/qt6/plugins/platforms")).parent
    for plugin in (path for pattern in QT_PLUGINS for path in plugins.glob(pattern)):
        origin.copy(plugin, root / "lib/lockstep/plugins" / plugin.relative_to(plugins))
    (root / "bin/qt.conf").write_text("[Paths]\nPlugins = ../lib/lockstep/plugins\n")
    # Compute hosts often have no fonts.
    for font in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
        fonts = root / "share/lockstep/fonts"
        fonts.mkdir(exist_ok=True)
        shutil.copy(Path("/usr/share/fonts/truetype/dejavu", font), fonts)
    shutil.copy("/usr/share/doc/fonts-dejavu-core/copyright", origin.licences / "fonts-dejavu-core")


def bundle(root: Path, origin: Origin, cuda_folders: list[str]) -> tuple[int, int]:
    libraries = root / "lib/lockstep"
    binaries = [file for file in sorted(root.rglob("*")) if is_elf(file)]
    glibc = (2, 28)  # No older one is tried.
    for binary in binaries:  # The list grows as libraries are found.
        elf = Elf(binary)
        elf.lower_versions(RUNTIME_VERSIONS)
        elf.weaken_unique_symbols()
        glibc = max(glibc, elf.newest_glibc())
        # RHEL 8 has libgcc_s from GCC 8, which lacks Qt's conversions of half precision.
        newer_gcc = any(re.match(r"GCC_\d\d", version.name) for version in elf.versions())
        binary.write_bytes(elf.data)
        # Debian 12's patchelf mixes up the names if it is given several changes at once.
        patch = functools.partial(output_of, "patchelf", binary)
        for library in patch("--print-needed").split():
            if FROM_THE_HOST.fullmatch(library) and not (newer_gcc and "gcc_s" in library):
                continue
            patch("--replace-needed", library, own_name(library))
            if (copy := libraries / own_name(library)) not in binaries:
                origin.copy(origin.find(library), copy)
                output_of("strip", "--strip-unneeded", copy)
                binaries.append(copy)
        if "-lockstep.so" in binary.name:
            patch("--set-soname", binary.name)
        folders = [f"$ORIGIN/{os.path.relpath(libraries, binary.parent)}".removesuffix("/.")]
        folders += cuda_folders if binary.name in CUDA_MODULES else []
        patch("--remove-rpath")
        patch("--set-rpath", ":".join(folders))
    return glibc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the installation")
    parser.add_argument("--cuda-folders", nargs="*", default=[], help="where else CUDA may be")
    arguments = parser.parse_args()
    prefix = Path(os.environ.get("LOCKSTEP_LIBRARIES", "/usr"))
    origin = Origin(prefix, arguments.root / "share/doc/lockstep/licences")
    if (prefix / "share/licences").is_dir():  # Those of libraries that are linked statically.
        shutil.copytree(prefix / "share/licences", origin.licences, dirs_exist_ok=True)
    add_data(arguments.root, origin)
    print(
        *bundle(arguments.root, origin, [*arguments.cuda_folders, "/usr/local/cuda/lib64"]), sep="_"
    )


if __name__ == "__main__":
    main()
