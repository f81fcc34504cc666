#include <gmock/gmock.h>

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using Dicom = InFolder;

const std::string dicom_writer = R"(import nibabel, pydicom
from pydicom.dataset import Dataset, FileMetaDataset
def item(**tags):
    one = Dataset()
    for key, value in tags.items(): setattr(one, key, value)
    return one
def write(name, pixels, series=1, raw=(), **tags):
    colour = tags.get('SamplesPerPixel', 1) > 1
    rows, columns = pixels.shape[-3:-1] if colour else pixels.shape[-2:]
    one = item(**{**dict(SOPClassUID='1.2.840.10008.5.1.4.1.1.4', SOPInstanceUID=pydicom.uid.generate_uid(), SeriesInstanceUID=f'2.25.{series}',
        SeriesNumber=series, Rows=rows, Columns=columns, SamplesPerPixel=1, PhotometricInterpretation='MONOCHROME2', BitsAllocated=8 * pixels.itemsize,
        BitsStored=8 * pixels.itemsize, PixelRepresentation=int(pixels.dtype.kind == 'i'), PixelSpacing=[1.5, 0.75]), **tags})
    if 'PixelData' not in one: setattr(one, 'FloatPixelData' if pixels.dtype == 'f4' else 'PixelData', pixels.tobytes())
    for tag in raw: one.add_new(*tag)
    one.file_meta = FileMetaDataset(); one.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    one.is_little_endian, one.is_implicit_VR = True, False
    os.makedirs(os.path.dirname(name) or '.', exist_ok=True); one.save_as(name, write_like_original=False)
AXIAL = [1, 0, 0, 0, 1, 0]
def at(z, orientation=AXIAL): return dict(ImagePositionPatient=[0, 0, z], ImageOrientationPatient=orientation)
volume = ramp((4, 6, 8), 'i2')
)";

TEST_F(Dicom, ATiltedSeriesLiesWhereItsSlicesDo) {
  holds(dicom_writer + R"(
across, down, corner = np.array([1, 0, 0]), np.array([0, 0.96, -0.28]), np.array([-20, 5, 30])
for t in range(3):
    for z in 2, 0, 3, 1:
        write(f's/{z}_{2 - t}.dcm', volume[z] + 1000 * t, ImagePositionPatient=list(corner + [0, 0, 2.5 * z]), ImageOrientationPatient=[*across, *down], TriggerTime=40 * t)
ok('convert', 's', 'out.nii'); out = nibabel.load('out.nii')
assert np.array_equal(out.get_fdata().T, [volume + 1000 * t for t in range(3)])
for i, j, k in (0, 0, 0), (7, 0, 0), (0, 5, 0), (0, 0, 3):
    assert np.allclose(out.affine @ [i, j, k, 1], [*(corner + 0.75 * i * across + 1.5 * j * down + [0, 0, 2.5 * k]) * [-1, -1, 1], 1], atol=1e-4)
assert out.header['qform_code'] == 0 and np.allclose(out.header.get_zooms(), [0.75, 1.5, 2.4, 0.04]))");
}

TEST_F(Dicom, UnevenSlicesAreNeverTakenForEvenOnes) {
  holds(dicom_writer + R"(
for z, height in enumerate([0, 2, 4, 8]): write(f's/{z}.dcm', volume[z], **at(height))
assert np.array_equal(read('s'), volume)
assert '--select z=0:3 takes an even part' in refused('convert', 'read.npy', 'out.nii')
assert 'needs evenly spaced slices' in refused('run', pipeline('s', 'kind = "gaussian"; dimensions = 3'), '--backend', 'cpu', '-o', 'out.npy')
ok('convert', 's', 'out.nii', '--select', 'z=2:4')
assert np.allclose(nibabel.load('out.nii').affine[2], [0, 0, 4, 4]))");
}

TEST_F(Dicom, LocalizersAndOddSeriesSpoilNoOther) {
  holds(dicom_writer + R"(
for z in range(4): write(f's/a{z}.dcm', volume[z], series=2, InstanceNumber=z + 1, **at(2 * z))
write('s/b.dcm', volume[0] + 99, series=2, ImageType=['ORIGINAL', 'PRIMARY', 'LOCALIZER'], **at(8))
write('s/c.dcm', volume[0, :3], series=2, **at(1, [0, 1, 0, 0, 0, -1]))
write('s/d.dcm', volume[0, :2], series=1, ImageType=['ORIGINAL', 'PRIMARY', 'LOCALIZER'])
assert np.array_equal(read('s'), volume) and read('s:series2_3')[0, 0] == 99
write('s/e.dcm', volume[0], series=3, **at(0)); write('s/f.dcm', volume[0, :5], series=3, **at(1))
write('s/g.dcm', volume[0], series=4, BitsAllocated=1)
assert np.array_equal(read('s:series2'), volume)
assert 'series3 (which cannot be read)' in refused('convert', 's', 'out.npy')
assert 'f.dcm' in refused('convert', 's:series3', 'out.npy') and 'g.dcm' in refused('convert', 's:series4', 'out.npy'))");
}

TEST_F(Dicom, StoredValuesBecomeTheModalitys) {
  holds(dicom_writer + R"(
pydicom.config.replace_un_with_known_vr = False
image = volume[0] - 5
def gives(expected, pixels=image, **tags):
    write('a.dcm', pixels, **tags); assert np.allclose(read('a.dcm'), expected, atol=1e-4), tags
gives(2.5 * image - 100, raw=[('RescaleSlope', 'UN', b'2.5 '), ('RescaleIntercept', 'UN', b'-100')])
table = item(); table.add_new('LUTDescriptor', 'SS', [4, -2, 16]); table.add_new('LUTData', 'US', [7, 70, 700, 60000])
gives(np.array([7, 70, 700, 60000])[np.clip(image + 2, 0, 3)], ModalityLUTSequence=[table])
gives(0.25 * image + 3, RealWorldValueMappingSequence=[item(RealWorldValueSlope=0.25, RealWorldValueIntercept=3.0)])
gives(image, image * 16 + 9, BitsStored=12, HighBit=15)
gives(image / 8, image.astype('f4') / 8)
write('a.dcm', image, raw=[('RescaleSlope', 'UN', b'2,5 ')])
assert "its RescaleSlope, '2,5', is not a number" in refused('convert', 'a.dcm', 'out.npy')

palette = [(0x00281101 + i, 'US', [3, 1, 16]) for i in range(3)] + [(0x00281201 + i, 'OW', (ramp(3, 'u2') + 300 * i).tobytes()) for i in range(3)]
gives([[[0, 300, 600], [2, 302, 602]]], np.array([[0, 3]], 'u1'), PhotometricInterpretation='PALETTE COLOR', raw=palette)
red = np.array([[[76, 85, 255]] * 2], 'u1')
gives([[[254, 0, 0]] * 2], red, SamplesPerPixel=3, PhotometricInterpretation='YBR_FULL')
gives([[[254, 0, 0]] * 2], red, SamplesPerPixel=3, PhotometricInterpretation='YBR_FULL_422', PixelData=bytes([76, 76, 85, 255])))");
}

TEST_F(Dicom, EachFrameOfOneFileHasItsOwnPlaceAndScale) {
  holds(dicom_writer + R"(
shared = item(PlaneOrientationSequence=[item(ImageOrientationPatient=AXIAL)], PixelMeasuresSequence=[item(PixelSpacing=[0.2, 0.2])])
own = [item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, -3 * z])], PixelValueTransformationSequence=[item(RescaleSlope=z + 1, RescaleIntercept=0)]) for z in range(4)]
write('a.dcm', volume, NumberOfFrames=4, SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=own)
assert np.array_equal(read('a.dcm'), (volume * np.arange(1, 5)[:, None, None])[::-1]) and described('a.dcm')['spacing_mm'] == [3, 0.2, 0.2]
assert np.array_equal(read('a.dcm', '--select', 'z=1:2', '--select', 'x=2:4')[0], 3 * volume[2, :, 2:4])
write('dose.dcm', volume, NumberOfFrames=4, GridFrameOffsetVector=[0, 5, 10, 15], DoseGridScaling=0.5, **at(7))
assert np.array_equal(read('dose.dcm'), volume / 2) and described('dose.dcm')['spacing_mm'][0] == 5
write('film.dcm', volume, NumberOfFrames=4, FrameTime=25)
assert described('film.dcm')['axis_names'][0] == 't' and described('film.dcm')['time']['step'] == 0.025)");
}

}  // namespace
TEST_F(Dicom, EchoesAndCopiesAreNoTimes) {
  holds(dicom_writer + R"(import shutil
for z in range(4):
    for echo in 1, 2: write(f'echoes/{z}_{echo}.dcm', volume[z] + echo, EchoNumbers=echo, **at(z))
    write(f'twice/{z}.dcm', volume[z], **at(round(0.625 * z, 1))); shutil.copy(f'twice/{z}.dcm', f'twice/{z} (1).dcm')
assert 'series1_2' in refused('convert', 'echoes', 'out.npy') and np.array_equal(read('echoes:series1_2'), volume + 2)
assert np.array_equal(read('twice'), volume); ok('convert', 'twice', 'out.nii'))");
}

TEST_F(Dicom, ADamagedFileSpoilsOnlyItsOwnSeries) {
  holds(dicom_writer + R"(
for z in range(4): write(f's/{z}.dcm', volume[z], **at(z))
write('s/other.dcm', ramp((99, 99), 'i2'), series=2); os.truncate('s/other.dcm', 9000)
assert np.array_equal(read('s:series1'), volume) and 'other.dcm' in refused('convert', 's:series2', 'out.npy')
os.truncate('s/other.dcm', 0)
assert 'series1' in refused('convert', 's', 'out.npy') and 'other.dcm' in ok('convert', 's:series1', 'out.npy'))");
}

TEST_F(Dicom, SpectAndUltrasoundHaveTheirGeometry) {
  holds(dicom_writer + R"(
write('nm.dcm', volume, NumberOfFrames=4, SliceVector=[1, 2, 3, 4], SpacingBetweenSlices=-4, DetectorInformationSequence=[item(**at(30))])
ok('convert', 'nm.dcm', 'out.nii'); out = nibabel.load('out.nii')
assert np.array_equal(out.get_fdata().T, volume[::-1]) and np.allclose(out.affine[2], [0, 0, 4, 18])
write('us.dcm', volume, NumberOfFrames=4, FrameTimeVector=[0, 40, 40, 40], PixelSpacing=None, SequenceOfUltrasoundRegions=[
    item(PhysicalUnitsXDirection=3, PhysicalUnitsYDirection=3, PhysicalDeltaX=0.025, PhysicalDeltaY=0.05)])
film = described('us.dcm'); assert film['time']['step'] == 0.04 and np.allclose(film['spacing_mm'][1:], [0.5, 0.25]))");
}

TEST_F(Dicom, UnevenTimesAreKept) {
  holds(dicom_writer + R"(import json
for t, time in enumerate([0, 10, 30, 90]): write(f's/{t}.dcm', volume[t], FrameReferenceTime=1000 * time, InstanceNumber=t, **at(0))
def times(name): read(name); return json.dumps(json.load(open('read.npy.json')))
ok('convert', 's', 'slices/'); ok('convert', 's', 'late.h5', '--select', 't=2:4')
assert '[0.0, 10.0, 30.0, 90.0]' in times('s') and '[0.0, 10.0, 30.0, 90.0]' in times('slices') and '[30.0, 90.0]' in times('late.h5'))");
}

TEST_F(Dicom, AMosaicIsAVolume) {
  holds(dicom_writer + R"(import struct
def element(name, *values):
    return struct.pack('<64si4siii', name, len(values), b'FD', 4, len(values), 77) + b''.join(struct.pack('<4i12s', 9, 9, 77, 9, b'%-8g' % one) for one in values)
tiles = volume.reshape(2, 2, 6, 8).transpose(0, 2, 1, 3).reshape(12, 16); tags = dict(ImageType=['ORIGINAL', 'MOSAIC'], SpacingBetweenSlices=3, **at(10))
header = b'SV10' + bytes(12) + element(b'NumberOfImagesInMosaic', 3) + element(b'SliceNormalVector', 0, 0, -1)
write('a.dcm', tiles, raw=[(0x00290010, 'LO', 'SIEMENS CSA HEADER'), (0x00291010, 'OB', header)], **tags)
ok('convert', 'a.dcm', 'out.nii'); out = nibabel.load('out.nii')
assert np.array_equal(out.get_fdata().T, volume[2::-1]) and np.allclose(out.affine[:3, 3], [-3, -4.5, 4]) and out.affine[2, 2] == 3
write('b.dcm', tiles, **tags); assert 'mosaic' in refused('convert', 'b.dcm', 'out.npy'))");
}

}  // namespace lockstep::test
