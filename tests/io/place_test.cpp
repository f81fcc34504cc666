// An array's place in space and its time step, through stages and formats.

#include <gmock/gmock.h>

#include "core/pipeline/plan.hpp"
#include "tests/io/files.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::test {
namespace {

using Place = InFolder;

/// Each of in.nii's three volumes holds one coordinate of its own voxels. So a linear stage keeps
/// the place if each voxel of its result still holds its own coordinates.
const std::string coordinates = R"(import nibabel
from scipy.spatial.transform import Rotation
affine = np.eye(4); affine[:3, :3] = Rotation.from_euler('xyz', [20, -35, 70], degrees=True).as_matrix() * [-1.5, 2, 3]; affine[:3, 3] = [11, -40, 7]
def places(affine, shape): return nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape[:3]), 0, -1))
image = nibabel.Nifti1Image(places(affine, (13, 11, 8)).astype('f4'), affine)
image.set_qform(affine, 1); image.set_sform(affine, 1); image.header['pixdim'][4] = 2500; image.header.set_xyzt_units('mm', 'msec'); image.to_filename('in.nii')
def in_place(name, margin=0):
    out = nibabel.load(name); inner = (slice(margin, -margin or None),) * 3
    for matrix, code in (out.get_sform(coded=True), out.get_qform(coded=True)):
        assert code == 1 and np.allclose(places(matrix, out.shape)[inner], out.get_fdata()[inner], atol=1e-3), name
    assert out.header.get_xyzt_units() == ('mm', 'sec') and out.header.get_zooms()[3] == 2.5, name
)";

TEST_F(Place, StaysThroughEveryStageThatChangesTheGrid) {
  holds(coordinates + R"(
for keys, margin in [('kind = "cast"', 0), ('kind = "crop"; select = "x=3:9,z=2:"', 0), ('kind = "flip"; axis = "y"', 0),
                     ('kind = "bin"; factor = 3', 0), ('kind = "bin"; dimensions = 3', 0), ('kind = "resize"; shape = "5x7x6"', 0),
                     ('kind = "resize"; percent = 200', 1), ('kind = "pad"; width = 2; dimensions = 3', 2),
                     ('kind = "transpose"; axes = "x,t,z,y"', 0), ('kind = "reduce"; op = "mean"; axis = "y"', 0),
                     ('kind = "gaussian"; sigma = 0.3', 1)]:
    stages('in.nii', 'out.nii', keys); print(keys); in_place('out.nii', margin)
ok('run', pipeline('in.nii', 'kind = "flip"', 'kind = "bin"'), '--backend', 'cpu', '--select', 'y=1:9', '--memory', '8kB', '-o', 'slabs.h5')
ok('convert', 'slabs.h5', 'out.nii'); in_place('out.nii'))");
}

TEST_F(Place, StaysThroughEveryFormatThatCanHoldIt) {
  holds(coordinates + R"(
for between in 'a.h5', 'a.tif', 'a.npy', 'a.nii.gz', 'frames/':
    ok('convert', 'in.nii', between); ok('convert', between, 'out.nii'); in_place('out.nii'); ok('diff', 'in.nii', between)
import tifffile
assert tifffile.TiffFile('a.tif').imagej_metadata['finterval'] == 2.5
stages('in.nii', 'slices/', 'kind = "crop"; select = "t=0:1"', 'kind = "reduce"; axis = "t"')
for some, count in ('slices', 8), ('slices/*[1357].tif', 4):
    ok('convert', some, 'out.nii'); out = nibabel.load('out.nii')
    assert out.shape[2] == count and np.allclose(places(out.affine, out.shape)[..., 0], out.get_fdata(), atol=1e-3))");
}

TEST_F(Place, ASecondSpaceAndAShearAreKept) {
  holds(coordinates + R"(
standard = np.diag([1.1, 0.9, 1, 1]) @ affine; standard[0, 1] += 0.3
image.set_sform(standard, 'mni'); image.to_filename('in.nii')
stages('in.nii', 'out.nii', 'kind = "crop"; select = "x=2:"')
out, moved = nibabel.load('out.nii'), np.eye(4); moved[0, 3] = 2
assert (out.header['sform_code'], out.header['qform_code']) == (4, 1)
assert np.allclose(out.get_sform(), standard @ moved, atol=1e-4) and np.allclose(out.get_qform(), affine @ moved, atol=1e-4))");
}

TEST_F(Place, DiffNoticesTheSameValuesElsewhere) {
  holds(coordinates + R"(
import json
for change, said in (np.diag([-1, 1, 1, 1]), 'mm from their counterparts'), (np.diag([1, 1, 2, 1]), 'spacing along z is 6 mm'):
    nibabel.Nifti1Image(image.dataobj, affine @ change, image.header).to_filename('other.nii')
    assert said in refused('diff', 'in.nii', 'other.nii', '--json', 'r.json', status=1)
    assert json.load(open('r.json'))['stages'][0]['mismatch'] == 'misplaced'
image.header['pixdim'][4] = 2000; image.to_filename('other.nii')
assert 'time step is 2 s' in refused('diff', 'in.nii', 'other.nii', status=1)
np.save('bare.npy', read('in.nii'))
assert 'only one of the two says where' in ok('diff', 'in.nii', 'bare.npy'))");
}

TEST_F(Place, AnUnknownSizeIsNotWrittenAsOneMillimetre) {
  save(folder_ / "a.h5", Array({DType::uint8, {{"z", 3}, {"y", 4, 0.5}, {"x", 5, 0.25}}, {}}));
  holds(R"(import nibabel, tifffile
for name in 'a.nii', 'a.tif':
    ok('convert', 'a.h5', name); assert described(name)['spacing_mm'] == [None, 0.5, 0.25], name
header = nibabel.Nifti1Header.from_fileobj(open('a.nii', 'rb'), check=False)
assert header.get_xyzt_units()[0] == 'unknown' and list(header['pixdim'][1:4]) == [0.25, 0.5, 0] and header['sform_code'] == 0
assert tifffile.TiffFile('a.tif').imagej_metadata['zunit'] == 'pixel')");
}

TEST_F(Place, TheRotationAxisFollowsTheDetectorsPixels) {
  ArraySpec scan = scan_spec({0, 90}, 6, 20);
  scan.attributes = {{"geometry", "cone"}, {"center", 8.5}, {"beam.tilt", 2.0}};
  const auto after = [&](const std::string& kind) {
    return plan_of_one_stage(kind, {{"input", Array(scan)}}).specs.at(kind + ".output").attributes;
  };
  EXPECT_EQ(
      after("bin"),
      (Attributes{
          {"geometry", "cone"}, {"center", 4.0}, {"beam.center_row", 1.0}, {"beam.tilt", 2.0}}));
  EXPECT_EQ(after("flip"),
            (Attributes{{"geometry", "cone"}, {"center", 10.5}, {"beam.tilt", -2.0}}));
  EXPECT_EQ(after("pad")[attribute::center], 24.5);
}

TEST_F(Place, OurNpyIsDescribedOnlyWhileItHoldsTheSameValues) {
  save(folder_ / "a.npy",
       random_array({DType::float32, {{"c", 2}, {"y", 4, 0.5}, {"x", 4, 0.5}}, {}}, 1));
  holds(R"(assert described('a.npy')['axis_names'] == ['c', 'y', 'x']
assert 'it is an input' in refused('info', 'a.npy', '--json', 'a.npy.json')
np.save('a.npy', np.load('a.npy').swapaxes(1, 2).copy())
stale = described('a.npy')
assert stale['axis_names'] == ['z', 'y', 'x'] and 'describes other values' in stale['warnings'][0]
open('a.npy.json', 'w').write('{"shape":[2,4,4],"dtype":"float32","axis_names":["t","y","x"],"grid":{"first":1,"step":2}}')
assert described('a.npy')['axis_names'] == ['t', 'y', 'x'] and described('a.npy')['grid']['step'] == 2)");
}

}  // namespace
}  // namespace lockstep::test
