"""zarr-python and ome-zarr-models judge the stores that the command writes, and supply others."""

import json
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import zarr
from ome_zarr_models import v04, v05
from zarr import codecs

VERSIONS = [("a.ome.zarr", v04.Image, 2), ("a.v0.5.ome.zarr", v05.Image, 3)]
each_version = pytest.mark.parametrize(("name", "model", "zarr_format"), VERSIONS)


@pytest.fixture
def read(command):
    def values(*words):
        command("convert", words[0], "read.npy", *words[1:])
        return np.load("read.npy")

    return values


@pytest.fixture
def described(command):
    def main_array(location):
        command("info", location, "--json", "info.json")
        info = json.loads(Path("info.json").read_text())
        return next(one for one in info["arrays"] if one["name"] == info["main"])

    return main_array


def ome_of(group):
    return group.attrs.get("ome", group.attrs)


def add_image(group, values, axes, scale, translation=None):
    group.create_array("0", data=values)
    steps = [{"type": "scale", "scale": scale}]
    if translation:
        steps.append({"type": "translation", "translation": translation})
    datasets = [{"path": "0", "coordinateTransformations": steps}]
    group.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": datasets}]


def block_means(values):
    padded = np.pad(values, [(0, side % 2) for side in values.shape], constant_values=np.nan)
    blocks = padded.reshape([n for side in padded.shape for n in (side // 2, 2)])
    finite = np.isfinite(blocks)
    pairs = tuple(range(1, blocks.ndim, 2))
    return np.where(finite, blocks, 0).sum(pairs, dtype=float) / finite.sum(pairs)


@each_version
def test_a_volume_is_valid_and_has_a_pyramid_of_means(command, noise, name, model, zarr_format):
    volume = noise(67, 71, 301) * 1e-3
    volume[3, 4, 5], volume[66, 70, 7], volume[9, 9, 9] = np.nan, np.inf, 1e6
    axes = [{"name": axis, "type": "space", "unit": "micrometer"} for axis in "zyx"]
    add_image(zarr.open_group("in.zarr", zarr_format=2), volume, axes, [0.5] * 3, [1, 2, 3])
    command("convert", "in.zarr", name)

    group = zarr.open_group(name, mode="r")
    model.from_zarr(group)
    assert group.metadata.zarr_format == zarr_format
    np.testing.assert_array_equal(group["0"], volume)
    np.testing.assert_allclose(group["1"], block_means(volume), rtol=1e-6)
    (image,) = ome_of(group)["multiscales"]
    assert image["axes"] == axes
    grids = [
        [step[step["type"]] for step in level["coordinateTransformations"]]
        for level in image["datasets"]
    ]
    np.testing.assert_allclose(grids, [[[0.5] * 3, [1, 2, 3]], [[1] * 3, [1.25, 2.25, 3.25]]])
    window = ome_of(group)["omero"]["channels"][0]["window"]
    assert window["max"] == 1e6
    # A thousandth of a normal distribution lies beyond 3.09 standard deviations.
    np.testing.assert_allclose([window["start"], window["end"]], [-3.09e-3, 3.09e-3], rtol=0.05)


@each_version
def test_runs_and_other_axes_are_valid(command, read, noise, name, model, zarr_format):
    command("run", "ct-parallel", "--input", "scan=sample:ct-parallel-30x2x33", "-o", name)
    model.from_zarr(zarr.open_group(name, mode="r"))
    for dims, letters in [
        (["angle", "row", "column"], "zyx"),
        (["z", "c", "y", "x"], "czyx"),
        (["y", "x", "sample"], "cyx"),
        (["echo", "coil", "slice", "ky", "kx"], "ctzyx"),
    ]:
        values = noise(*range(2, 2 + len(dims)))
        zarr.create_array("in.zarr", data=values, dimension_names=dims, overwrite=True)
        command("convert", "in.zarr", name)
        group = zarr.open_group(name, mode="r")
        model.from_zarr(group)
        (image,) = ome_of(group)["multiscales"]
        assert {axis["name"] for axis in image["axes"]} == set(letters)
        assert group.metadata.zarr_format == zarr_format
        np.testing.assert_array_equal(read(name), values)


@pytest.mark.parametrize("name", ["a.zarr", "a.v0.5.zarr"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((3, 5), "c8"), ((), "f8"), ((300_000,), "i2"), ((2,) * 6, "u8")]
)
def test_what_is_no_image_is_a_plain_array(command, noise, name, shape, dtype):
    values = np.abs(100 * noise(*shape)).astype(dtype) * (1j if dtype == "c8" else 1)
    np.save("in.npy", values)
    command("convert", "in.npy", name)
    np.testing.assert_array_equal(zarr.open_array(name, mode="r")[...], values, strict=True)


TURNED = codecs.TransposeCodec(order=(2, 0, 1))
LAYOUTS = {
    "2 blosc": {"zarr_format": 2, "compressors": numcodecs.Blosc("lz4"), "dtype": ">u2"},
    "2 bit shuffle": {"zarr_format": 2, "compressors": numcodecs.Blosc("zstd", shuffle=2)},
    "2 zlib": {"zarr_format": 2, "compressors": numcodecs.Zlib(), "order": "F", "dtype": ">f2"},
    "2 gzip": {"zarr_format": 2, "compressors": numcodecs.GZip(), "dtype": ">c8"},
    "2 lz4": {"zarr_format": 2, "compressors": numcodecs.LZ4(), "dtype": "?"},
    "2 nested": {
        "zarr_format": 2,
        "compressors": None,
        "chunk_key_encoding": {"name": "v2", "separator": "/"},
        "fill_value": np.nan,
    },
    "3 zstd": {"dtype": "u8", "fill_value": 2**64 - 3, "chunks": (20, 4, 20)},
    "3 big": {"serializer": codecs.BytesCodec(endian="big"), "compressors": codecs.GzipCodec()},
    "3 turned": {"filters": [TURNED, TURNED], "dtype": "c16", "fill_value": 1 - 2j},
    "3 dots": {"chunk_key_encoding": {"name": "default", "separator": "."}, "dtype": "f2"},
    "3 old keys": {"chunk_key_encoding": {"name": "v2"}, "fill_value": -np.inf},
    "3 checked": {"compressors": [codecs.BloscCodec(), codecs.Crc32cCodec()], "dtype": "i1"},
    "3 shards": {"shards": (4, 8, 10), "filters": [TURNED]},
    "3 index first": {"shards": {"shape": (8, 12, 15), "index_location": "start"}},
    "3 turned shards": {
        "chunks": (4, 12, 24),
        "filters": [TURNED],
        "serializer": codecs.ShardingCodec(chunk_shape=(2, 2, 4)),
        "compressors": None,
    },
}


@pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed`")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_reads_what_zarr_python_writes(read, noise, layout):
    usual = {"shape": (7, 11, 13), "chunks": (2, 4, 5), "dtype": "f4", "fill_value": 1}
    array = zarr.create_array("a.zarr", **usual | LAYOUTS[layout])
    array[:5, 4:] = np.abs(20 * noise(5, 7, 13)).round().astype(array.dtype)
    np.testing.assert_array_equal(read("a.zarr"), array[...])
    part = read("a.zarr", "--select", "z=1:6", "--select", "x=4:11")
    np.testing.assert_array_equal(part, array[1:6, :, 4:11])


def test_wells_and_labels_have_names_and_units(read, described, noise):
    axes = [{"name": "t", "type": "time", "unit": "minute"}, {"name": "c", "type": "channel"}]
    axes += [{"name": axis, "type": "space", "unit": "nanometer"} for axis in "zyx"]
    plate = zarr.open_group("plate.zarr", zarr_format=2)
    wells = {well: noise(2, 1, 3, 4, 5) for well in ["A/1/0", "A/2/0"]}
    for well, values in wells.items():
        image = plate.create_group(well)
        add_image(image, values, axes, [2, 1, 500, 100, 100], [1, 0, 1000, 2000, 3000])
    add_image(image.create_group("labels/nuclei"), np.eye(4, 5, dtype="u2"), axes[3:], [100, 100])

    np.testing.assert_array_equal(read("plate.zarr:A/1"), wells["A/1/0"][:, 0])
    np.testing.assert_array_equal(read("plate.zarr:A/2"), wells["A/2/0"][:, 0])
    np.testing.assert_array_equal(read("plate.zarr:A/2/0/labels/nuclei"), np.eye(4, 5))
    for location in "plate.zarr:A/1/0", "plate.zarr/A/1/0/0":
        array = described(location)
        assert array["axis_names"] == list("tzyx")
        assert array["time"] == {"start": 60, "step": 120, "unit": "s"}
        np.testing.assert_allclose(array["spacing_mm"][1:], [5e-4, 1e-4, 1e-4])
        np.testing.assert_allclose(array["place"]["origin"], [3e-3, 2e-3, 1e-3])
