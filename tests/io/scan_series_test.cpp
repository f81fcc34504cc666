// A series of scans is reconstructed as a series of volumes.

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

class ScanSeries : public InFolder {
 protected:
  /// `scans(degrees)` gives the counts of a blob that moves from one row of angles to the next.
  void holds(const std::string& program) {
    InFolder::holds(R"(import h5py, json
def scans(degrees, rows=2, columns=32):
    t, theta = np.arange(len(degrees))[:, None, None, None], np.radians(degrees)[..., None, None]
    miss = np.arange(columns) - (columns / 2 + (3 * t - 4) * np.cos(theta) - 2 * np.sin(theta)) + np.zeros((rows, 1))
    return (5e4 * np.exp(-0.1 * np.sqrt(8 * np.pi) * np.exp(-miss ** 2 / 8))).round().astype('u2')
def ct(*more, pipeline='ct-parallel'): return ['run', pipeline, '--backend', 'cpu', '--input', 'flats=50000', '--input', 'darks=0', *more]
def volumes(*more, **keys): ok(*ct('-o', 'v.npy', *more, **keys)); return np.load('v.npy')
def follows_the_blob(v, times):
    y, x = np.ogrid[-15.5:16, -15.5:16]
    truth = np.array([[0.1 * np.exp(-((x - 3 * t + 4) ** 2 + (y - 2) ** 2) / 8)] * 2 for t in times])
    assert v.shape == truth.shape and abs(v - truth).max() < 0.01, (v.shape, abs(v - truth).max())
)" + program);
  }
};

TEST_F(ScanSeries, EachVolumeIsThatOfItsScanAlone) {
  holds(R"(degrees = np.arange(60) * 3.0; a = scans([degrees] * 3)
np.save('a.npy', a); np.save('one.npy', a[2]); np.save('angles.npy', degrees)
given = '--input', 'scan=a.npy', '--input', 'angles=angles.npy', '--skip', 'remove_stripes'
v = volumes(*given, '--json', 'run.json', '--save', 'center=center.npy'); follows_the_blob(v, range(3))
assert [one['t'] for one in json.load(open('run.json'))['volumes']] == [0, 1, 2] and np.allclose(np.load('center.npy'), [16] * 3, atol=0.1)
assert np.array_equal(v[2], volumes(*given, '--input', 'scan=one.npy'))
assert '(t 2, z 2, y 32, x 32)' in ok(*ct(*given, '--select', 't=::2', '--memory', '600kB', '-o', 'v.h5'))
assert np.array_equal(h5py.File('v.h5')['data'], v[::2]) and not os.path.exists('v.h5.unfinished')
assert '--select t=0:1' in refused('compare', *ct(*given)[1:]) and '--select t=0:1' in refused(*ct(*given, '--check', '-o', 'v.npy'))
ok('compare', *ct(*given[:4], '--select', 't=1:2', pipeline='ct-plain')[1:]))");
}

TEST_F(ScanSeries, TurnsKeepTheirOwnAnglesAndFlats) {
  holds(R"(degrees = (np.arange(480) * 3.0).reshape(8, 60); a = scans(degrees)
np.save('turns.npy', np.concatenate([*a, a[0, :1]])); np.save('radians.npy', np.radians(np.arange(481) * 3.0))
given = '--input', 'scan=turns.npy', '--input', 'angles=radians.npy', '--set', 'scan.views_per_volume=60', '--select', 't=1:4'
assert ok(*ct(*given, '-o', 'v.npy', pipeline='ct-plain')).count('no volume takes its last 1 view') == 1
follows_the_blob(np.load('v.npy'), [1, 2, 3])
assert 'over all turns' in refused(*ct(*given, '--set', 'scan.axes=angle,row,column', '--set', 'angles.start=0', '--set', 'angles.stop=180', '-o', 'v.npy'))
gain = np.array([1, 0.5, 0.25])[:, None, None, None]
np.save('a.npy', (a[:3] * gain).astype('u2')); np.save('flats.npy', np.full((3, 1, 2, 32), 5e4) * gain); np.save('table.npy', degrees[:3])
follows_the_blob(volumes('--input', 'scan=a.npy', '--input', 'angles=table.npy', '--input', 'flats=flats.npy', pipeline='ct-plain'), range(3))
import tifffile; os.mkdir('s'); np.savetxt('s/angles.txt', degrees[0]); tifffile.imwrite('s/flat.tif', a[0, 0])
for t, one in enumerate(scans([degrees[0]] * 2)): tifffile.imwrite(f's/tomo_{t}.tif', one)
assert 'views_per_volume=60' in ok('info', 's')
follows_the_blob(volumes('--input', 'scan=s', '--set', 'scan.views_per_volume=60', pipeline='ct-plain'), range(2)))");
}

TEST_F(ScanSeries, AFailedRunLeavesNoResultAndResumes) {
  holds(R"(degrees = np.arange(60) * 3.0; a = scans([degrees] * 4)
with h5py.File('a.h5', 'w') as f:
    data = f.create_dataset('exchange/data', data=a, chunks=(1, 60, 2, 32), fletcher32=True); f['exchange/theta'] = degrees
    at = data.id.get_chunk_info(3).byte_offset
def invert():
    before = os.stat('a.h5'); data = bytearray(open('a.h5', 'rb').read()); data[at] ^= 1; open('a.h5', 'r+b').write(data)
    os.utime('a.h5', ns=(before.st_atime_ns, before.st_mtime_ns))
run = ct('--input', 'scan=a.h5', '-o', 'v.npy', pipeline='ct-plain')
invert(); assert 'before t 3' in refused(*run) and not os.path.exists('v.npy')
invert(); ok(*run, '--resume', '--json', 'run.json'); follows_the_blob(np.load('v.npy'), range(4))
assert [one['t'] for one in json.load(open('run.json'))['volumes']] == [0, 3])");
}

}  // namespace
}  // namespace lockstep::test
