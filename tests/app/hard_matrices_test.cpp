// The pipelines for matrices and MRI, with no tuning, on data as people bring it.

#include "tests/app/defaults.hpp"

namespace lockstep::test {
namespace {

TEST_P(OnHardData, LeastSquaresReachesTheLeastMisfitInAnyUnits) {
  check(R"(import scipy.io, scipy.sparse
units = np.logspace(-6, 6, 20); plain = random.normal(size=(200, 20)) * (random.random((200, 20)) < 0.3); rhs = random.normal(size=(200, 3))
np.save('a.npy', plain * units); scipy.io.mmwrite('a.mtx', scipy.sparse.coo_matrix(plain * units), precision=17); np.save('b.npy', rhs)
for matrix in 'a.npy', 'a.mtx':
    assert np.allclose(run('least-squares', '--input', 'matrix=' + matrix, '--input', 'rhs=b.npy') * units[:, None], np.linalg.lstsq(plain, rhs, rcond=None)[0], atol=1e-8)
years = np.vander(np.arange(1990.0, 2021), 5); scipy.io.mmwrite('a.mtx', scipy.sparse.coo_matrix(years), precision=17); np.save('b.npy', np.linspace(-1, 1, 31)**4)
assert np.allclose(years @ run('least-squares', '--input', 'matrix=a.mtx', '--input', 'rhs=b.npy'), np.load('b.npy'), atol=1e-3))");
}

TEST_P(OnHardData, CompletionTakesAnyUnitsAndNoListOfEntries) {
  check(
      R"(table = (random.normal(size=(120, 2)) @ random.normal(size=(2, 14)) + 5) * np.logspace(-2, 3, 14); gaps = random.random(table.shape) < 0.1
for turn, table in (np.transpose, table), (np.array, table), (np.array, table / table.std(0) + [300, 1e5, *[0] * 12]):
    np.save('a.npy', turn(np.where(gaps, np.nan, table))); filled = turn(run('matrix-completion', '--input', 'matrix=a.npy'))
    assert np.sqrt(np.mean(((filled - table) / table.std(0))[gaps]**2)) < 0.05 and np.array_equal(filled[~gaps], table[~gaps]), turn
spectra = random.random((100, 3)) @ np.exp(-((np.linspace(0, 1, 80) - np.array([[0.3], [0.5], [0.6]])) / 0.06)**2); lost = random.random(spectra.shape) < 0.2
np.save('a.npy', np.where(lost, np.nan, spectra + random.normal(0, 0.003, spectra.shape))); assert error(run('matrix-completion', '--input', 'matrix=a.npy'), spectra, lost) < 0.02
np.save('a.npy', np.c_[random.integers(150, 200, (60, 2)), np.where(gaps, np.nan, table)[:60, 2:4]]); run('matrix-completion', '--input', 'matrix=a.npy')
np.savetxt('long.csv', np.c_[np.argwhere(~gaps), table[~gaps]], delimiter=',', header='user,item,rating')
assert 'long form' in refused('run', 'matrix-completion', '--input', 'matrix=long.csv', '--backend', backend, '-o', 'out.npy'))");
}

const std::string coil_scans = R"(import h5py
from scipy import ndimage
def head(width, radius=0.8):
    y, x = np.meshgrid(np.linspace(-1, 1, 48), np.linspace(-1, 1, width), indexing='ij')
    return ndimage.gaussian_filter(1.0 * (np.hypot(y, x) < radius) - 0.5 * (np.hypot(y - 0.2, x + 0.1) < 0.3), 1.2), y, x
def coils(image, y, x, turn=0):
    a = np.arange(6)[:, None, None] * np.pi / 3 + turn
    maps = np.exp(-((y - 1.2 * np.sin(a))**2 + (x - 1.2 * np.cos(a))**2) / 1.5 + 1j * (a + y * np.cos(a)))
    return image * maps / np.linalg.norm(maps, axis=0)
def kspace(images, skip=2):
    k = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(images, (-2, -1)), norm='ortho'), (-2, -1)); at = np.arange(k.shape[-1]) - k.shape[-1] // 2
    return (k + random.normal(0, 1e-3, k.shape) * (1 + 1j)) * ((at % skip == 0) | (abs(at + 0.5) < 12))
def given(samples): np.save('k.npy', samples.astype('c8')); return '--input', 'kspace=k.npy'
)";

TEST_P(OnHardData, SlicesHaveTheirOwnMaps) {
  check(
      coil_scans +
      R"(heads = [head(48, radius) for radius in (0.8, 0.5, 0.7)]; samples = kspace(np.array([coils(*one, turn) for turn, one in enumerate(heads)]))
with h5py.File('scan.h5', 'w') as file: file['kspace'] = samples.astype('c8'); file['ismrmrd_header'] = '<ismrmrdHeader/>'; file['mask'] = np.ones(48)
for kind in 'sense', 'compressed_sensing':
    assert error(run('mri-sense', '--input', 'kspace=scan.h5', '--set', 'recon.kind=' + kind), np.array([one[0] for one in heads])) < 0.03
assert 'slice,coil,y,x' in refused('run', 'mri-sense', *given(samples), '-o', 'out.npy')
series = run('mri-dynamic', *given(samples[:2, None].repeat(3, 1)), '--set', 'kspace.axes=slice,t,coil,y,x', '--set', 'recon.iterations=30', '--set', 'recon.stop_at=0')
assert error(series, np.array([[one[0]] * 3 for one in heads[:2]])) < 0.04)");
}

TEST_P(OnHardData, TheOriginOfKspaceIsFound) {
  check(coil_scans + R"(truth = head(64)[0]; images = coils(*head(64)); whole = kspace(images)
for samples in whole[:, 12:], whole[:, :36, 10:], np.fft.ifftshift(whole, (1, 2)), np.fft.fft2(images, norm='ortho'):
    assert error(run('mri-sense', *given(samples)), truth) < 0.04 and 'moved to the middle' in said
spiked = whole.copy(); spiked[0, 10, 50] = 2 * abs(whole).max() * 6**0.5; assert run('mri-sense', *given(spiked)).shape == truth.shape
assert '6 times along y' in refused('run', 'mri-sense', *given(np.tile(whole[:, 20:28], (1, 6, 1))), '-o', 'out.npy')
assert 'not Cartesian' in refused('run', 'mri-sense', *given(whole[:, 24:25].repeat(48, 1)), '-o', 'out.npy'))");
}

TEST_P(OnHardData, OnlyAFoldedObjectGetsTwoSetsOfMaps) {
  check(
      coil_scans +
      R"(wide = coils(*head(96)); folded = wide[:, :, 16:80].copy(); folded[:, :, -16:] += wide[:, :, :16]; folded[:, :, :16] += wide[:, :, 80:]
assert error(run('mri-sense', *given(kspace(folded))), np.linalg.norm(folded, axis=0)) < 0.04 and 'map 2' in said
run('mri-sense', *given(kspace(wide))); assert 'map 2' not in said)");
}

}  // namespace

}  // namespace lockstep::test
