// Scans as folders of images, named as labs and beamlines name them.

#include "core/api/recognise.hpp"
#include "tests/io/detector_files.hpp"

namespace lockstep::test {
namespace {

class ScanFolders : public DetectorFiles {
 protected:
  /// `scan` reads a folder with all its parts, and `views`, `flats` and `darks` are frames for one.
  void holds(const std::string& program) {
    DetectorFiles::holds(R"(import h5py
views, flats, darks = 500 + ramp((12, 3, 8), 'u2'), 1000 + ramp((4, 3, 8), 'u2'), ramp((2, 3, 8), 'u2')
def scan(folder):
    ok('convert', folder, 'scan.h5')
    with h5py.File('scan.h5') as f:
        found = {name: f[name][()] for name in ('data', 'data_white', 'data_dark', 'theta') if name in f}
        return {**found, **f['data'].attrs, 'times': list(f.get('data_white', f).attrs.get('views_before', []))}
def is_sound(folder, times=[]):
    s = scan(folder); same(s['data'], views); same(s['data_white'], flats); same(s['data_dark'], darks)
    assert s['times'] == times, (folder, s['times'])
    return s
def transmission(*more): ok('run', 'ct-plain', '--backend', 'cpu', '--until', 'flat_field', '-o', 't.npy', *more); return np.load('t.npy')
)" + program);
  }
};

TEST_F(ScanFolders, PartsAreToldApartByTheirNames) {
  holds(R"(for n, names in enumerate([
        'tomo_{:04}.tif flat_{}.tif dark_{}.tif', 'scan_{:06}.tif io{:06}.tif di{:06}.tif', 'wood_{}.fits ob_{}.fits dc_{}.fits',
        'a_{}.edf a_Open_Beam_{}.edf a_DarkField_{}.edf', 'p{}.tif FF{}.tif DF{}.tif', 'white_oak_{}.tif bright{}.tif dark{}.tif',
        'dark_ale_{}.tif dark_ale_white_{}.tif dark_ale_dark_{}.tif', 'bone_0000_{}.tif bonebak_{}.tif bonedrk_{}.tif',
        'radios/image_{}.tif flats/image_{}.tif darks/image_{}.tif', 'v{}.tif calibration/flat{}.tif calibration/dark{}.tif']):
    for name, frames in zip(names.split(), (views, flats, darks)): put(f'{n}/{name}', frames)
    is_sound(n)
put('8/recon/slice_{}.tif', np.zeros((30, 3, 8), 'u2')); put('8/preview.tif', views[:1]); is_sound(8)
put('0/mine.tif', [np.zeros((30, 3, 8), 'f4')]); is_sound(0)
put('pages/tomo_{}.tif', [views[:7], views[7:]]); put('pages/flat.tif', [flats]); put('pages/dark.tif', [darks]); is_sound('pages')
is_sound('0/*.tif'); same(read('0:darks'), darks); same(read('pages', '--select', 'angle=5:9'), views[5:9]))");
  const api::DataFile file = api::recognise_data(folder_ / "8");
  EXPECT_EQ(file.input.name, "scan");
  EXPECT_TRUE(file.choices.empty());
  EXPECT_FALSE(api::is_pair_to_diff({folder_ / "8", folder_ / "8"}));
}

TEST_F(ScanFolders, OneFlatAndOneDarkAreNeverViews) {
  holds(R"(for n, (flat, dark) in enumerate([('flat', 'dark'), ('flat_0', 'dark_0')]):
    put(f'{n}/{flat}.tif', flats[:1]); put(f'{n}/{dark}.tif', darks[:1])
put('0/p_{}.tif', views)
for name, view in zip('abcdefghijkl', views): put(f'1/{name}.tif', [view])
for n in 0, 1: assert np.allclose(transmission('--input', f'scan={n}'), (views - darks[0]) / 1000)
assert 'has no angles' in refused('run', 'ct-plain', '--input', 'scan=0', '-o', 'x.npy'))");
}

TEST_F(ScanFolders, FlatsFromBeforeAndAfterKeepTheirTimes) {
  holds(R"(for n, names in enumerate([
        'radios/{}.tif flats/{}.tif flats2/{}.tif darks/{}.tif', 'Tomo/I_Tomo_{}.tif Flat_Before/I_Flat_Before_{}.tif Flat_After/I_Flat_After_{}.tif Dark_Before/I_Dark_{}.tif',
        'SAMPLE_T_{}.tif BG__BEFORE_{}.tif BG__AFTER_{}.tif DF__BEFORE_{}.tif']):
    for name, frames in zip(names.split(), (views, flats[:1], flats[1:], darks)): put(f'{n}/{name}', frames)
    is_sound(n, [0, 12, 12, 12])
for name, frames, first in ('dar', darks, 0), ('ref', flats[:2], 2), ('img', views[:5], 4), ('ref', flats[2:], 9), ('img', views[5:], 11):
    put(f'counter/a_{name}_{{:05}}.tif', frames, first)
is_sound('counter', [0, 0, 5, 5]); assert 'gap' not in ok('info', 'counter')
share = (np.arange(12)[:, None, None] + 0.5) / 12
beam = (1 - share) * flats[0] + share * flats[1:].mean(0)
expected = (views - darks.mean(0)) / (beam - darks.mean(0))
assert np.allclose(transmission('--input', 'scan=0', '--set', 'flat_field.average=mean', '--select', 'angle=1::4', '--select', 'column=::3'), expected[1::4, :, ::3]))");
}

TEST_F(ScanFolders, WhatIsUnclearGetsAMessageOrStaysAStack) {
  holds(
      R"(put('plain/darkfield_{:03}.tif', views); put('oak/white_oak_{}.tif', views); put('oak/notes.tif', views[:1])
put('outer/cells_{}.tif', views); put('outer/ct/p_{}.tif', views); put('outer/ct/flat_{}.tif', flats)
put('sinograms/s_{}.tif', views); write('sinograms/angles.txt', '0\n60\n120\n')
put('cells/c_{}.tif', views); put('cells/reference.tif', views[:1])
for name in 'plain', 'oak', 'cells', 'outer', 'sinograms': assert '(z 12, y 3, x 8)' in ok('info', name), name
put('channels/bright_{}.tif', views); put('channels/dapi_{}.tif', views)
put('two/a_{}.tif', views); put('two/b_{}.tif', views[:9]); put('two/flat_{}.tif', flats)
for name in 'channels', 'two': assert f"'{name}/" in refused('info', name), name
put('s/p_{}.tif', views); put('s/flat_wet_{}.tif', flats); put('s/flat_dry_{}.tif', flats); put('s/dark_{}.tif', darks)
assert '--input flats=GLOB' in refused('run', 'ct-plain', '--input', 'scan=s', '-o', 'x.npy')
assert np.allclose(transmission('--input', 'scan=s', '--input', 'flats=2000', '--input', 'darks=0'), views / 2000))");
}

TEST_F(ScanFolders, AnglesComeFromAListBesideTheViews) {
  holds(R"(put('s/p_{}.tif', views); degrees = np.arange(12) * 15.0
write('s/Angles.csv', 'frame;Angle (deg);time\r\n' + ''.join(f'{i};{a};{2 * i}\r\n' for i, a in enumerate(degrees)))
assert np.allclose(scan('s')['theta'], np.radians(degrees))
put('s/flat.tif', flats[:1]); np.savetxt('s/theta.txt', 2 * degrees)
assert 'several lists of angles' in refused('run', 'ct-plain', '--input', 'scan=s', '-o', 'x.npy')
transmission('--input', 'scan=s', '--input', 'angles=s/theta.txt')
assert np.allclose(described('t.npy')['angles_radians'], np.radians(2 * degrees)))");
}

TEST_F(ScanFolders, EsrfsConventionsAreFollowed) {
  holds(R"(def put_views(motor):
    for i, (view, angle) in enumerate(zip([*views, *views[:3]], motor)): write(f's/bone_1_{i:04}.edf', edf(view, motor_mne='sx srot sz', motor_pos=f'1.5 {angle} 0'))
put('s/ref{:04}_0000.edf', flats[:2]); put('s/ref{:04}_0012.edf', flats[2:]); put('s/refHST0000.edf', flats[:1]); put('s/refHST0012.edf', flats[3:])
put('s/darkend0000.edf', [20 * darks[1].astype('u4')]); put('s/bone_1_slice_0001.edf', [np.zeros((8, 8), 'f4')])
write('s/bone_1_.info', 'Energy=  19.5\nDistance=  91.7\nScanRange=  -180\nTOMO_N=  12\nREF_ON=  12\nDARK_N=  20\nPixelSize=  0.65\n')
write('s/bone_1_.vol.info', 'NUM_X = 8\n'); put_views([0] * 15)
s = scan('s'); same(s['data'], views); same(s['data_white'], flats); assert np.allclose(s['data_dark'], darks[1:])
assert s['times'] == [0, 0, 12, 12] and np.allclose(np.degrees(s['theta']), -15 * np.arange(12))
assert np.allclose([*s['spacing_mm'], s['beam_energy'], s['beam_distance']], [0, 0.00065, 0.00065, 19.5, 91.7])
assert np.allclose(transmission('--input', 'scan=s', '--input', 'darks=s/darkend0000.edf'), transmission('--input', 'scan=s'))
motor = [*(10.1 - 15 * np.arange(13)), -80, 10]; put_views(motor)
assert np.allclose(np.degrees(scan('s')['theta']), motor[:12])
put_views(np.multiply(motor, 2)); assert 'the motor turned by 330' in ok('info', 's')
put_views([0] * 15); os.remove('s/bone_1_0003.edf')
assert np.allclose(np.degrees(scan('s')['theta']), -15 * np.delete(np.arange(12), 3))
put_views(motor); os.remove('s/bone_1_.info'); assert 'DARK_N' in ok('info', 's')
put('s/dark.edf', darks[:1]); s = scan('s'); same(s['data'], views); same(s['data_dark'], darks[:1])
assert np.allclose(np.degrees(s['theta']), motor[:12]))");
}

}  // namespace
}  // namespace lockstep::test
