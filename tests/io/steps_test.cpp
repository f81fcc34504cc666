// Selections with a step.

#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/io/selected.hpp"
#include "core/io/views.hpp"
#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using Steps = InFolder;

TEST_F(Steps, AnyBoxOfAnySelectionHasItsElements) {
  const Array whole =
      array_from(image_spec({7, 40, 4200}), [](Index i) { return static_cast<double>(i); });
  Index drawn = 0;
  const auto below = [&](Index limit) {
    return static_cast<Index>(Random(1).bits(drawn++) % limit);
  };
  const auto range_in = [&](Index size) {
    const Index from = below((size + 3) / 4);
    return Range{from, size - below((size - from + 3) / 4)};
  };
  for (int trial = 0; trial < 24; ++trial) {
    io::StoredArray stored = io::in_memory(whole);
    stored.separable_axes = trial % 4;
    std::vector<SteppedRange> ranges;
    Box box;
    for (const Axis& axis : whole.spec().axes) {
      ranges.push_back({range_in(axis.size), 1 + below(axis.size < 99 ? 3 : 90)});
      box.push_back(range_in(ranges.back().size()));
    }
    const Array part = io::picked(stored, ranges).read(box, {});
    for (Index i = 0; i < part.size(); ++i) {
      const Shape position = part.spec().position(i);
      Index expected = 0;
      for (int axis = 0; axis < 3; ++axis)
        expected += ranges[axis].at(box[axis].from + position[axis]) * whole.spec().stride(axis);
      ASSERT_EQ(part.at(i), expected) << trial;
    }
  }
}

TEST_F(Steps, SkippedFramesAndRowsAreNotRead) {
  std::atomic<Index> read = 0;
  io::StoredArray stored =
      io::filled_by(image_spec({100, 2048, 2048}, DType::uint16),
                    [&](const Box&, const Array& into, const Monitor&) { read += into.size(); });
  stored.separable_axes = 3;
  const io::StoredArray part = io::picked(stored, {{{0, 100}, 30}, {{5, 2048}, 500}, {{0, 2048}}});
  EXPECT_EQ(part.read(whole_box(part.spec), {}).size(), 4 * 5 * 2048);
  EXPECT_EQ(read, 4 * 5 * 2048);
}

TEST_F(Steps, ElementsKeepTheirPlacesTimesAndNames) {
  holds(R"(import nibabel
a, affine = ramp((6, 7, 8, 9)), np.array([[0, 2, 0, 5], [-1, 0, 0, 6], [0, 0, 3, 7], [0, 0, 0, 1.]])
image = nibabel.Nifti1Image(a, affine); image.header.set_xyzt_units('mm', 'sec'); image.header['pixdim'][4] = 0.5; image.to_filename('a.nii')
ok('convert', 'a.nii', 'b.nii', '--select', 'x=1::2', '--select', 'z=2:7:4', '--select', 't=1::3')
stages('a.nii', 'c.nii', 'kind = "crop"; select = "x=1::2,z=2:7:4,t=1::3"')
for b in map(nibabel.load, ['b.nii', 'c.nii']):
    assert np.array_equal(b.get_fdata(), a[1::2, :, 2:7:4, 1::3]) and np.allclose(b.affine, image.slicer[1::2, :, 2:7:4].affine)
    assert b.header['pixdim'][4] == 1.5 and b.header['toffset'] == 0.5
open('a.csv', 'w').write('name,a,b,c\np,1,2,3\nq,4,5,6\nr,7,8,9\n')
ok('convert', 'a.csv', 'b.csv', '--select', 'y=::2', '--select', 'x=::2')
assert open('b.csv').read().split() == ['name,a,c', 'p,1,3', 'r,7,9']
for step in '0', '-1', '1.5', '2:2': assert 'FROM:TO:STEP' in refused('convert', 'a.csv', 'b.csv', '--select', 'y=::' + step))");
}

TEST_F(Steps, ASelectionLeavesAPsfWhole) {
  holds(
      R"(random = np.random.default_rng(1); np.save('image.npy', random.uniform(1, 2, (20, 24, 30)).astype('f4'))
z, y, x = np.ogrid[-5:6, -5:6, -5:6]; np.save('psf.npy', np.exp(-(x * x + y * y + z * z) / 4).astype('f4'))
def sharp(*more):
    ok('run', 'deconvolve', '--backend', 'cpu', '--input', 'image=image.npy', '--input', 'psf=psf.npy', '--set', 'deconvolve.iterations=2', '-o', 'v.npy', *more)
    return np.load('v.npy')
for select in 'z=0:4', 'x=14:30':
    assert np.array_equal(sharp('--select', select), sharp('--set', 'image.select=' + select))
assert np.array_equal(sharp('--select', 'x=4::2'), sharp('--set', 'image.select=x=4::2', '--set', 'psf.select=x=1::2')))");
}

TEST_F(Steps, AConvertedSeriesKeepsItsAnglesAndIsSelectedByItsRows) {
  holds(R"(import h5py
with h5py.File('a.h5', 'w') as file:
    file['exchange/data'] = np.full((2, 12, 5, 16), 100, 'u2'); file['exchange/data_white'] = np.full((3, 5, 16), 200, 'u2'); file['exchange/theta'] = np.arange(12) * 15.0
    file['exchange/theta'].attrs['units'] = 'degrees'
ok('convert', 'a.h5', 'b.h5', '--select', 'row=1:3')
for name, more in ('a', ['--select', 'row=1:3']), ('b', []):
    ok('run', 'ct-plain', '--backend', 'cpu', '--input', f'scan={name}.h5', '--set', 'recon.center=7.5', '--skip', 'center', '-o', name + '.npy', *more)
assert np.load('b.npy').shape == (2, 2, 16, 16) and np.array_equal(np.load('a.npy'), np.load('b.npy')))");
}

TEST_F(Steps, AGivenPixelAndTheMiddleAreTheDetectorsOwn) {
  holds(R"(angle, row, column = np.ogrid[:90, :48, :64]
u, v, t = 0.2 * (column - 31.5), 0.2 * (row - 23.5), np.radians(4 * angle)
across, along = np.cos(t) - 0.5 * np.sin(t), 50 - np.sin(t) - 0.5 * np.cos(t)
miss = across ** 2 + along ** 2 + 0.5 ** 2 - (across * u + along * 100 + 0.5 * v) ** 2 / (u * u + v * v + 100 ** 2)
np.save('a.npy', (np.sqrt(np.pi * 0.5) * np.exp(-miss / 0.5)).astype('f4'))
open('p.toml', 'w').write('''format = 1
inputs.scan = { path = "a.npy", axes = ["angle", "row", "column"], unit = "line-integrals", select = ["angle=::2", "row=::4", "column=::2"] }
inputs.angles = { start = 0, stop = 356 }
stage = [{ kind = "scan_geometry", beam = "cone", source_distance = 50, detector_distance = 100, pixel = 0.2 },
         { kind = "fdk_filter" }, { kind = "fdk_backproject", voxel = 0.25, size = 21, slices = 13 }]''')
ok('run', 'p.toml', '--backend', 'cpu', '-o', 'v.npy'); v = np.load('v.npy')
z, y, x = np.ogrid[-6:7, -10:11, -10:11]
truth = np.exp(-((x / 4 - 1) ** 2 + (y / 4 - 0.5) ** 2 + (z / 4 - 0.5) ** 2) / 0.5)
assert abs(v - truth).max() < 0.1, abs(v - truth).max()
for index in x, y, z: assert abs((v * index).sum() / v.sum() - (truth * index).sum() / truth.sum()) < 0.05
text = open('p.toml').read(); open('p.toml', 'w').write(text.replace(', voxel = 0.25, size = 21, slices = 13', ''))
ok('run', 'p.toml', '--backend', 'cpu', '-o', 'v.npy'); assert np.load('v.npy').shape == (24, 32, 32))");
}

}  // namespace
}  // namespace lockstep::test
