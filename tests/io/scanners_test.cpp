// The files of Nikon's, Bruker's and Zeiss's lab scanners.

#include "core/base/random.hpp"
#include "tests/io/files.hpp"
#include "tests/io/scanner_files.hpp"

namespace lockstep::test {
namespace {

class Scanners : public InFolder {
 protected:
  void simulate(const std::string& program) {
    holds(std::string(simulated_balls) + compound_writer + program);
  }
};

TEST_F(Scanners, RealHeadersGiveTheirGeometryAndSayThatTheProjectionsAreMissing) {
  if (!have_data()) return;
  std::filesystem::create_directory_symlink(std::filesystem::absolute(data_file("ct")),
                                            folder_ / "ct");
  holds(R"(import json
for name, shape, source, detector, voxel, start, step, line, shifts in [
    ('nikon.xtekct', [3142, 2000, 1500], 76.751196, 1127.464, 13.6148, 3.365, 0.1145767, 999.5, [None]),
    ('bruker_1173.log', [1200, 2240, 2240], 197.738, 364, 26.844857, 0, 0.2, 1088, [0.5]),
    ('bruker_1272_360.log', [360, 820, 1224], 200.2705, 274.44448, 21.600022, 0, 1, 454, [8]),
    ('bruker_1272_two_parts.log', [471, 896, 1075], 200.709, 270.98833, 19.797722, 0, 0.4, 528, [0, 1.5])]:
    text = ok('info', 'ct/' + name, '--json', 'info.json')
    assert f'{voxel / 1000:.8g}'[:8] in text and ('60000' in text) == ('nikon' in name), text
    scans = [one for one in json.load(open('info.json'))['arrays'] if len(one['shape']) == 3]
    assert [one['beam'].get('post_alignment') for one in scans] == shifts
    for one in scans:
        beam = [one['beam'][key] for key in ('source_distance', 'detector_distance', 'center_row')]
        assert one['shape'] == shape and np.allclose(beam, [source, detector, line]), one
        assert np.allclose(one['spacing_mm'][1:], voxel / 1000 * detector / source)
        assert np.allclose(np.degrees(one['angles_radians']), start + step * np.arange(shape[0]))
    for command in ['run', 'ct-cone', '--input', 'scan=ct/' + name, '-o', 'v.tif'], ['convert', f'ct/{name}:' + scans[0]['name'], 'v.h5']:
        assert f'its {shape[0]} projections are missing' in refused(*command))");
}

TEST_F(Scanners, TheZeissChipIsAsDxchangeReadsIt) {
  if (!have_data()) return;
  std::filesystem::copy_file(data_file("ct/zeiss_chip.txrm"), folder_ / "chip.txrm");
  holds(R"(a = read('chip.txrm'); v = a.ravel().astype(int)
assert (a.shape, a.dtype, v.sum(), v @ (np.arange(v.size) % 97 + 1)) == ((7, 256, 256), 'u2', 39490161, 1935045786)
import json
ok('info', 'chip.txrm', '--json', 'info.json'); scan = json.load(open('info.json'))['arrays'][-1]
assert np.allclose(np.degrees(scan['angles_radians'])[[0, -1]], [-45.018, 44.986]) and np.allclose(scan['spacing_mm'][1:], 0.155789e-3)
assert scan['role'] == 'scan' and 'cone' not in str(scan) and 'distance' not in str(scan)
assert 'source_distance' in refused('run', 'ct-cone', '--input', 'scan=chip.txrm', '--input', 'flats=200', '-o', 'v.tif'))");
}

TEST_F(Scanners, ANikonScanComesBackInEitherSenseWithItsAxisFoundOrStated) {
  simulate(R"(degrees = 20 + 4 * np.arange(90)
nikon(views(degrees, offset=-1.1), 4)
check(reconstruct('n'))
# The axis that CIL's reader makes of the older keys, and then of the newer.
roll = np.radians(-3); leaning = dict(axis=(np.sin(roll), 0, np.cos(roll)), offset=-0.1, panel=(-1.5, 2.5)); half = np.tan(roll) * ROWS * P / 2
nikon(views(40 - degrees, **leaning), -4, DetectorOffsetX=1.5, DetectorOffsetY=2.5, CentreOfRotationTop=0.2 - half, CentreOfRotationBottom=0.2 + half)
older = as_stated('n/a b.xtekct'); check(older); check(reconstruct('n'))
nikon(views(40 - degrees, **leaning), -4, DetectorOffsetX=1.5, DetectorOffsetY=2.5, CentreOfRotationTop=0, ObjectOffsetX=0.1, ObjectRoll=-3)
assert np.allclose(as_stated('n'), older, atol=1e-5)
# The stage turned against the file's angles.
nikon(views(-degrees, offset=0.7), 4)
check(reconstruct('n')))");
}

TEST_F(Scanners, ANikonAxisThatIsFarOffTheBeamOrLeansAlongItIsFaced) {
  simulate(R"(S, D, P, COLUMNS = 30, 60, 0.8, 72; tilt, roll = np.radians([3, 2])
nikon(views(4 * np.arange(90), offset=-4, axis=(np.sin(roll), np.sin(tilt) * np.cos(roll), np.cos(tilt) * np.cos(roll))), 4, ObjectOffsetX=4, ObjectTilt=3, ObjectRoll=2)
check(as_stated('n'))
whole = read('n'); assert (read('n', '--select', 'row=7:19', '--select', 'column=30:41') == whole[:, 7:19, 30:41]).all()
nikon(views([0]), 4, ObjectTilt=30); assert 'laminography' in refused('info', 'n/a b.xtekct'))");
}

TEST_F(Scanners, ANikonScansMeasuredAnglesAreUsedUnlessItSaysOtherwise) {
  simulate(
      R"(measured = np.array([0, 101, 199, 302, 400]); angles = lambda: np.degrees(described('n')['angles_radians'])
nikon(views(measured), 100); tiffs('n/a b_%04d.tif', views([0]), 6); tiffs('n/a b_flat%d.tif', views([0]), 1)
open('n/_ctdata.txt', 'w').write('Projections\tFrames\tExposure(ms)\n5\t1\t708.00\nProjection\tAngle(deg)\tTime(s)\n' + ''.join(f'{i + 1}\t{a + 0.5:08.4f}\t002.8\n' for i, a in enumerate([*measured, 0])))
assert np.allclose(angles(), 20 + measured)
open('n/A B.ANG', 'w').write('Proj\tAngle(deg)\n' + ''.join(f'{i + 1}:\t{(5 - a - i) % 360},0\n' for i, a in enumerate(measured)))
assert np.allclose(angles(), 20 + measured + np.arange(5))
open('n/A B.ANG', 'w').write('Proj\tAngle(deg)\n1:\t0\n'); assert 'ends in 1 angle for 5' in refused('info', 'n')
nikon(views(measured), 100, {'AngleFile_Use': False}); assert np.allclose(angles(), 20 + 100 * np.arange(5)))");
}

TEST_F(Scanners, ABrukerScanComesBackInEitherSenseAndFromLessThanATurn) {
  simulate(
      R"(line = {'Optical Axis (line)': 28}; lower = (ROWS - 1) / 2 * P - 28 * P; balls[:, 2] -= 3.5
bruker(views(-4 * np.arange(90), panel=(1.9, lower)), 4, line)
whole = reconstruct('b'); check(whole)
assert np.allclose(reconstruct('b', '--memory', '2M'), whole, atol=1e-5)
# An older log has no white level, and counts its preview among the files.
bruker(views(3 * np.arange(72), panel=(-1.3, lower)), 3, line | {'Rotation Direction': 'CW', 'Reference Intensity': '', 'Number Of Files': 73}, 'old')
assert 'b/old.log, b/s_.log' in refused('info', 'b')
check(reconstruct('b/old.log')))");
}

TEST_F(Scanners, ABrukerScansThermalDriftIsUndoneOnce) {
  simulate(
      R"(drift = np.linspace(0, 1, 90)[:, None]**2 * [3, -2.5]; binned = {'Camera binning': '2x2'}
bruker(views(-4 * np.arange(90), shifts=-P * drift), 4, binned)
open('b/s__TS.crv', 'w'); stored = read('b'); assert 's__TS.crv is not undone' in ok('info', 'b')
open('b/s__TS.csv', 'w').write('A title\nMethod,1\n\n,,\nView,X,Y\n' + ''.join(f's_{i:08}.tif, {2 * x}, {2 * y}\n' for i, (x, y) in enumerate(drift)))
check(as_stated('b'))
open('b/s_.log', 'a').write('TS modified at=today\n'); assert (read('b') == stored).all())");
}

TEST_F(Scanners, EachConnectedPartIsAScanAndSlicesStayAStack) {
  simulate(R"(import shutil
parts = views([0, 90, 180, 270]).reshape(2, 2, ROWS, COLUMNS); stored = np.round(57000 * parts[:, :, ::-1, ::-1])
for i in 0, 1: bruker(parts[i], 90, {'Number of connected scans': 2}, f's~0{i}')
tiffs('b/s_Rec/s_rec%08d.tif', ramp((9, 4, 5)), 7)
for copy in 'b/s.log', 'b/s_Rec/s_rec.log': shutil.copy('b/s~00.log', copy)
for name, part in ('b/s~00.log', 0), ('b/s~01.log', 1), ('b/s.log:part01', 1), ('b/s_Rec/s_rec.log:part00', 0): assert (read(name) == stored[part]).all()
assert 'b/s.log:part00' in refused('run', 'ct-cone', '--input', 'scan=b/s.log', '-o', 'v.tif') and 's~01.log' in refused('info', 'b')
nikon(views([0]), 1, VoxelsZ=9); zeiss('b/a.txrm', ramp((1, 2, 2))); os.mkdir('z'); shutil.copy('b/a.txrm', 'z')
for folder in 'n', 'z': tiffs(folder + '/a b_%04d.tif', ramp((9, 4, 5)), 1)
for folder in 'b/s_Rec', 'n', 'z': assert (read(folder) == ramp((9, 4, 5))).all())");
}

TEST_F(Scanners, AZeissScanIsNormalisedBeforeItsViewsAreShifted) {
  simulate(
      R"(random = np.random.default_rng(1); N = 105; degrees = np.linspace(-180, 180, N); f4 = np.float32
shifts = random.uniform(-3, 3, (N, 2)); gain = random.uniform(15000, 25000, (ROWS, COLUMNS)); seconds = random.uniform(1, 2, N)
# The first row is the bottom one, and the first column the rightmost from the source.
stored = lambda sense: views(sense * degrees, shifts=P * (shifts + [1.5, 0]) * [-1, 1])[:, ::-1, ::-1] * gain
info = {'ImageInfo/Angles': f4(degrees), 'ImageInfo/PixelSize': f4(1000 * P * S / D), 'ImageInfo/XrayGeometry': np.int32(1), 'ImageInfo/StoRADistance': f4([-S] * N),
        'ImageInfo/DtoRADistance': f4([D - S] * N), 'Alignment/X-Shifts': f4(shifts[:, 0]), 'Alignment/Y-Shifts': f4(shifts[:, 1])}
os.mkdir('z'); open('z/a_Drift.txrm', 'w')
zeiss('z/a.txrm', (stored(1) * seconds[:, None, None]).astype('u2'), info | {'ReferenceData/Image': f4(3 * gain), 'ReferenceData/DataType': np.int32(10),
      'ReferenceData/ExpTime': f4(3), 'ImageInfo/ExpTimes': f4(seconds), 'ReconSettings/CenterShift': f4(1.5)})
first = as_stated('z'); check(first)
fading = np.linspace(1, 0.7, N)[:, None, None]
zeiss('a.txrm', (stored(1) * fading).astype('u2'), info | {f'MultiReferenceData/Image{i + 1}': f4(gain * (1 - 0.15 * i)) for i in range(3)} | {'MultiReferenceData/DataType': np.int32(10),
      'MultiReferenceData/TotalRefImages': np.int32(3), 'AutoRecon/CenterShift': f4(1.5), 'ReconSettings/CenterShift': f4(0)}, size=4096)
assert np.allclose(as_stated('a.txrm'), first, atol=1e-4)
zeiss('a.txrm', (stored(-1) + 100).astype('u2'), info); zeiss('flat.xrm', f4([gain + 100]))
assert 'no flats' in refused('run', 'ct-cone', '--input', 'scan=a.txrm', '-o', 'v.tif')
check(reconstruct('a.txrm', '--input', 'flats=flat.xrm', '--input', 'darks=100')))");
}

TEST_F(Scanners, WhatTheUserGivesOverridesTheFile) {
  simulate(R"(gain = np.linspace(0.6, 1, COLUMNS)
nikon(views(4 * np.arange(90)) * gain, 1, SrcToObject=70, ObjectOffsetX=0.05); tiffs('f/%d.tif', [np.tile(50000 * gain[::-1], (ROWS, 1))] * 2, 0)
given = ['--input', 'flats=f', '--set', f'geometry.source_distance={S}', '--set', 'recon.center=27.5', '--set', 'angles.start=0', '--set', 'angles.stop=360', '--set', 'angles.unit=degrees']
whole = reconstruct('n', *given); check(whole)
assert np.abs(reconstruct('n', *given, '--select', 'row=22:40')[4:12] - whole[26:34]).max() < 0.005)");
}

TEST_F(Scanners, AScanKeepsItsGeometryAndWhiteLevelAsHdf5) {
  simulate(
      R"(nikon(views(30 * np.arange(12), offset=-0.2), 30, ObjectOffsetX=0.2, DetectorOffsetY=2)
ok('convert', 'n', 'a.h5'); assert (as_stated('a.h5') == as_stated('n')).all() and said.count('warning') == 0, said)");
}

TEST_F(Scanners, ViewsThatDoNotFitTheFileAreNamed) {
  simulate(
      R"(nikon(views([0, 1, 2]), 1, DetectorPixelsX=50); assert 'describes projections of 40 rows and 50 columns' in refused('info', 'n')
nikon(views([0, 1, 2]), 1, SrcToObject='far'); assert "its SrcToObject is 'far'" in refused('info', 'n')
nikon(views([0, 1, 2]), 1); np.save('f.npy', ramp((3, 4)))
assert 'the views have 40 rows' in refused('run', 'ct-cone', '--input', 'scan=n', '--input', 'flats=f.npy', '-o', 'v.tif')
assert 'input' in refused('convert', 'n', 'n/a b_0002.tif')
os.remove('n/a b_0002.tif'); assert 'missing, first number 2' in refused('convert', 'n', 'a.h5')
tiffs('c/%d.tif', ramp((2, 3, 4)), 0); open('c/run.log', 'w').write('[System]\nready\n')
assert read('c').shape == (2, 3, 4) and 'no Number of Files' in refused('info', 'c/run.log'))");
}

TEST_F(Scanners, CompoundFilesOfEitherSectorAndPastFourGigabytesAreRead) {
  simulate(R"(size = {'ImageInfo/PixelSize': np.float32(2)}
zeiss('small.txm', ramp((102, 5, 7), 'u2'), size, gap=30000); zeiss('large.txm', ramp((3, 70, 50)), size, size=4096, gap=1200000)
zeiss('one.xrm', ramp((1, 70, 50), 'u2')); assert described('small.txm')['spacing_mm'] == [0.002] * 3)");
  EXPECT_EQ(ramp_in("small.txm"), "uint16 (z 102, y 5, x 7)");
  EXPECT_EQ(ramp_in("large.txm"), "float32 (z 3, y 70, x 50)");
  EXPECT_EQ(ramp_in("one.xrm"), "uint16 (y 70, x 50)");
}

TEST_F(Scanners, DamagedFilesAreReadOrRefusedInOneLine) {
  simulate(R"(ROWS, COLUMNS = 3, 4
nikon(views([0, 1]), 1, ObjectOffsetX=9, ObjectTilt=5, ObjectRoll=1, DetectorOffsetX=30); open('n/_ctdata.txt', 'w').write('a\n1\t0\n2\t1.5\n')
bruker(views([0, 1]), 1); open('b/s__TS.csv', 'w').write('a\n0,1,2\n1,0.5,1\n')
zeiss('a.txrm', ramp((2, 32, 32)), {'ImageInfo/Angles': ramp(2), 'Alignment/X-Shifts': ramp(2), 'ReferenceData/Image': ramp((32, 32), 'u2'), 'ReferenceData/DataType': np.int32(5)}))");
  for (const auto& [name, opened] :
       std::map<std::string, std::string>{{"n/a b.xtekct", "n/a b.xtekct"},
                                          {"n/_ctdata.txt", "n/a b.xtekct"},
                                          {"b/s_.log", "b/s_.log"},
                                          {"b/s__TS.csv", "b/s_.log"},
                                          {"a.txrm", "a.txrm"}}) {
    const std::string sound = read_text(folder_ / name);
    Index refusals = 0;
    for (Index trial = 0; trial < 80; ++trial) {
      const auto draw = [&](Index which, std::size_t below) {
        return Random(trial).bits(which) % below;
      };
      std::string bytes = trial % 4 == 0 ? sound.substr(0, draw(0, sound.size())) : sound;
      for (Index i = 1; trial % 4 != 0 && i <= 1 + std::ssize(sound) / 500; ++i)
        bytes[draw(i, sound.size())] =
            name == "a.txrm" ? static_cast<char>(draw(-i, 24)) : "09-.e\n=x"[draw(-i, 8)];
      write_file(folder_ / name, bytes);
      try {
        for (const io::StoredArray& array : io::open_data(folder_ / opened).arrays)
          array.read(whole_box(array.spec), {});
      } catch (const InputError& error) {
        ++refusals;
        EXPECT_THAT(error.what(), testing::AllOf(testing::StartsWith(folder_ / opened + ": "),
                                                 testing::Not(testing::HasSubstr("\n"))));
      }
    }
    EXPECT_GT(refusals, 10) << name;
    write_file(folder_ / name, sound);
  }
}

}  // namespace
}  // namespace lockstep::test
