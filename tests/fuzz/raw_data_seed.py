"""Prints a seed for raw_data.cpp, with a noise scan, navigators, calibration and reversed lines.

usage: raw_data_seed.py cartesian|epi|radial
"""

import struct
import sys

SPACE = (
    "<matrixSize><x>8</x><y>4</y><z>1</z></matrixSize>"
    "<fieldOfView_mm><x>80</x><y>40</y><z>5</z></fieldOfView_mm>"
)
LIMITS = "<kspace_encoding_step_1><center>2</center></kspace_encoding_step_1>"
LINES = [([19], 0), ([24], 2), ([22, 24], 2), ([20], 2), ([], 0), ([22], 1), ([], 2), ([22], 3)]


def seed(kind: str) -> bytes:
    whole = (
        f"<h><encoding><encodedSpace>{SPACE}</encodedSpace><reconSpace>{SPACE}</reconSpace>"
        f"<encodingLimits>{LIMITS}</encodingLimits><trajectory>{kind}</trajectory>"
        "</encoding></h>\n--\n"
    ).encode()
    sizes = (8, 2, 0, 0, 4, 0, 0 if kind == "cartesian" else 2, 0)
    for flags, y in LINES:
        line = (-4, -y, 0, 1, y / 4, 0) if kind == "radial" else (-4, y - 2, 0, 1, 0, 0)
        bits = sum(1 << flag - 1 for flag in flags)
        whole += struct.pack("Q8B8H12f", bits, *sizes, y, *[0] * 12, 1, *line)
    return whole


if __name__ == "__main__":
    sys.stdout.buffer.write(seed(sys.argv[1]))
