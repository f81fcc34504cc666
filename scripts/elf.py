"""Reads and edits the few parts of a 64-bit ELF file that patchelf does not."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DYNSYM, VERDEF, VERNEED = 11, 0x6FFFFFFD, 0x6FFFFFFE
STB_WEAK, STB_GNU_UNIQUE = 2, 10


class Version(NamedTuple):
    """A symbol version that a file defines or needs, with the offsets of its name and hash."""

    name: str
    name_at: int
    hash_at: int


def is_elf(path: Path) -> bool:
    if not path.is_file() or path.is_symlink():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def elf_hash(name: str) -> int:
    """The hash function of the System V ABI."""
    value = 0
    for letter in name.encode():
        value = (value << 4) + letter
        value = (value ^ (value & 0xF0000000) >> 24) & 0x0FFFFFFF
    return value


class Elf:
    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        (table,) = self.at(0x28, "Q")
        entry, count = self.at(0x3A, "HH")
        #: Each section's type, offset, size, linked section and number of entries.
        self.sections = [self.at(table + i * entry, "4xI16xQQII") for i in range(count)]

    def at(self, offset: int, layout: str) -> tuple[int, ...]:
        return struct.unpack_from("<" + layout, self.data, offset)

    def versions(self) -> Iterator[Version]:
        for kind, record, _, link, count in self.sections:
            for _ in range(count if kind in (VERDEF, VERNEED) else 0):
                strings = self.sections[link][1]
                if kind == VERDEF:
                    first, following = self.at(record + 12, "II")
                    yield self.version(strings + self.at(record + first, "I")[0], record + 8)
                else:
                    needs, first, following = self.at(record + 2, "H4xII")
                    need = record + first
                    for _ in range(needs):
                        name, step = self.at(need + 8, "II")
                        yield self.version(strings + name, need)
                        need += step
                record += following

    def version(self, name_at: int, hash_at: int) -> Version:
        return Version(self.data[name_at : self.data.index(0, name_at)].decode(), name_at, hash_at)

    def newest_glibc(self) -> tuple[int, int]:
        found = (re.match(r"GLIBC_(\d+)\.(\d+)", version.name) for version in self.versions())
        return max(((int(one[1]), int(one[2])) for one in found if one), default=(2, 17))

    def lower_versions(self, prefixes: tuple[str, ...]) -> None:
        """Spells those symbol versions in lower case, which no other copy of a library defines."""
        for name, name_at, hash_at in list(self.versions()):
            if name.startswith(prefixes):
                self.data[name_at : name_at + len(name)] = name.lower().encode()
                struct.pack_into("<I", self.data, hash_at, elf_hash(name.lower()))

    def weaken_unique_symbols(self) -> None:
        """The loader shares a unique symbol across the whole process, whatever its version."""
        for kind, start, size, _, _ in self.sections:
            for info in range(start + 4, start + size, 24) if kind == DYNSYM else ():
                if self.data[info] >> 4 == STB_GNU_UNIQUE:
                    self.data[info] = STB_WEAK << 4 | self.data[info] & 15
