// The pipelines for images, with no tuning, on data that has the troubles of real images.

#include "tests/app/defaults.hpp"

namespace lockstep::test {
namespace {

const std::string cell_images = R"(import tifffile
from scipy import ndimage
y, x = np.mgrid[:96, :128]
def discs(*all): return sum(np.hypot(y - v, x - u) < r for v, u, r in all) > 0
cells = discs((20, 20, 9), (22, 70, 9), (70, 30, 10), (70, 46, 10), (60, 100, 14)) & ~discs((60, 100, 4))
def shot(mask, bright): return random.poisson(100 + bright * ndimage.gaussian_filter(1.0 * mask, (0,) * (mask.ndim - 2) + (0.8, 0.8))).astype('u2')
def image(values, axes='YX', **more):
    tifffile.imwrite('in.tif', values, imagej=True, resolution=(2, 2), metadata={'axes': axes, 'unit': 'um', **more}); return '--input', 'image=in.tif'
def count(labels): return len(np.unique(labels)) - 1
def table(): return np.genfromtxt('t.csv', delimiter=',', names=True, ndmin=1)
)";

TEST_P(OnHardData, EachFrameAndChannelHasItsOwnLevels) {
  check(
      cell_images +
      R"(series = np.array([[shot(cells, 3000), shot(cells, 60)], [shot(cells, 0), shot(cells, 300)]])
assert [count(one) for one in run('denoise-segment', *image(series, 'TCYX')).reshape(4, 96, 128)] == [5, 5, 0, 5]
assert np.array_equal(run(pipeline('in.tif', 'kind = "rescale"')).max((2, 3)), np.ones((2, 2)))
assert run(pipeline('in.tif', 'kind = "otsu"')).shape == (2, 2)
assert np.ptp(run(pipeline('in.tif', 'kind = "otsu"', 'kind = "arithmetic"; input = "image"; value = "@otsu"')) - series) < 1e-3)");
}

TEST_P(OnHardData, FaultsOfTheCameraDoNotBreakSegmentation) {
  check(
      cell_images +
      R"(clean = shot(cells, 200); spoilt = clean.astype('f4'); spoilt[5, 100] = 65535; spoilt[20, 20] = spoilt[40:46, 60:66] = np.nan
spoilt[86:88, 5:7] = 65535; spoilt[:, 85] = 4000; spoilt[90] = 0
for source in (spoilt,), (np.stack([clean // 2] * 3, -1).astype('u1'), 'YXS'):
    labels = run('denoise-segment', *image(*source)); assert labels.shape == cells.shape and count(labels) == 5 and labels[60, 100] == labels[60, 110] > 0
assert count(run('denoise-segment', *image(np.pad(clean + 400, 10)))) == 5 and count(run('denoise-segment', *image(clean + shot(discs((45, 15, 3)), 9000)))) == 6
assert count(run('denoise-segment', *image(shot(discs((30, 30, 1.6), (60, 90, 1.6)), 600)))) == 2
ok('compare', 'denoise-segment', *image(shot(cells, 0)), '--backend', backend)
assert not run('denoise-segment', *image(shot(cells, 0)), '--save', 'regions=t.csv').any() and open('t.csv').read().count('\n') == 1)");
}

TEST_P(OnHardData, FaintObjectsAreFoundAndSpecksAreNot) {
  check(
      cell_images +
      R"(apart = discs(*[(v, u, 9) for v in (16, 48, 80) for u in (16, 48, 80, 112)]); levels = 1 + x / 64
assert count(run('denoise-segment', *image((100 + 10 * levels * apart + random.normal(0, 15, x.shape)).astype('f4')))) >= 10
source = image(random.poisson(0.2 + 5 * apart).astype('u2')); assert count(run('denoise-segment', *source)) == 12 <= count(run('denoise-segment', *source, '--skip', 'despeckle')))");
}

TEST_P(OnHardData, ASoundPsfIsLeftAsItIs) {
  check(
      cell_images +
      R"(v, u = np.mgrid[-10:11, -10:11]; source = *image(shot(cells, 300)), '--input', 'psf=psf.npy', '--set', 'deconvolve.iterations=3'
for psf in (np.hypot(u, v) == 0) + 0.01 * np.exp(-np.hypot(u, v) / 3), np.exp(-((abs(u) - 8)**2 + v * v) / 4), 1 / np.sqrt(1 - np.linspace(-0.97, 0.97, 11)[None]**2):
    np.save('psf.npy', psf); assert error(run('deconvolve', *source), run('deconvolve', *source, '--set', 'deconvolve.psf_cleaning=none')) < 0.01)");
}

TEST_P(OnHardData, BallsAreSplitAndRodsAreNot) {
  check(cell_images + R"(z = np.arange(16)[:, None, None]
balls = sum(np.sqrt((2 * (z - 8))**2 + (y - 48)**2 + (x - u)**2) < 11 for u in (50, 68)) > 0
assert count(run('denoise-segment', *image(shot(balls, 400), 'ZYX', spacing=1))) == 2
for turn in 0, 0.3, 0.8:
    along, across = (x - 64) * np.cos(turn) + (y - 48) * np.sin(turn), (y - 48) * np.cos(turn) - (x - 64) * np.sin(turn)
    assert count(run('denoise-segment', *image(shot(np.hypot(np.maximum(abs(along) - 25, 0), across) < 6, 400)))) == 1, turn)");
}

TEST_P(OnHardData, RegionsAreMeasuredInTheFilesUnitAndInEveryChannel) {
  check(
      cell_images +
      R"(oval = np.hypot((x - 60) / 40, (y - 50) / 20) < 1; channels = np.array([500 * oval, y + x]).astype('u2')
source = *image(channels, 'CYX'), '--set', 'grey.channel=0'; run('denoise-segment', *source); inside = run('denoise-segment', *source, '--save', 'regions=t.csv') > 0
row, = table(); assert row['label'] == 1 and row['area_um2'] == inside.sum() / 4 and row['sum_c1'] == channels[1][inside].sum() and row['mean_c0'] == 500
assert np.allclose([row[name] for name in ('x_um', 'y_um', 'major_um', 'minor_um', 'perimeter_um')], [30, 25, 40, 20, 96.88], rtol=0.02))");
}

TEST_P(OnHardData, RegionsHaveTheAxesOfTheirMoments) {
  check(
      R"(at = np.indices((30, 40, 200)); turned = np.tensordot(random.normal(size=(3, 3)) / [[6], [12], [20]], at - np.array([15, 20, 100])[:, None, None, None], 1)
labels = (np.linalg.norm(turned, axis=0) < 1).astype('i4'); labels[range(30), range(30), range(0, 60, 2)] = 2; np.save('labels.npy', labels); np.save('in.npy', random.random(labels.shape))
rows = run(pipeline('in.npy', 'kind = "regions"; count = 3'), '--input', 'labels=labels.npy')
for label in 1, 2: assert np.allclose(rows[label - 1, -3:], np.sqrt(20 * abs(np.linalg.eigvalsh(np.cov(at[:, labels == label], bias=True))))[::-1], atol=1e-5)
assert np.isnan(rows[2, 2:]).all())");
}

TEST_P(OnHardData, NanDoesNotSpreadThroughFilters) {
  check(
      R"(values = np.full((3, 40, 50), 7, 'f4'); values[1, 10:14, 20:30] = values[2, 0, 0] = np.nan; np.save('in.npy', values)
for stage, level in ('gaussian', 7), ('gaussian"; dimensions = 3 #', 7), ('unsharp', 7), ('bilateral', 7), ('nonlocal_means', 7), ('morphology', 7), ('top_hat', 0), ('gradient_magnitude', 0), ('bandpass', 0), ('tv_denoise', 7), ('wiener"; sigma = 1.5 #', 7), ('richardson_lucy"; sigma = 1.5 #', 7):
    ok('run', pipeline('in.npy', f'kind = "{stage}"'), '--backend', backend, '-o', 'out.npy')
    assert np.allclose(np.load('out.npy'), values - 7 + level, atol=1e-3, equal_nan=True), stage)");
}

TEST_P(OnHardData, EachChannelHasItsOwnMeasuredPsf) {
  check(
      cell_images +
      R"(def spot(sigma): return np.exp(-((y - 48)**2 + (x - 64)**2) / 2 / sigma**2) / (2 * np.pi * sigma**2)
psfs = np.array([spot(1.5), np.fft.ifftshift(spot(2.5))]) * 1e6 + random.normal(100, 2, (2, 96, 128)); psfs[0, 10, 10] = 3e5
tifffile.imwrite('psf.tif', psfs.astype('f4'), imagej=True, metadata={'axes': 'CYX'})
sharp = run('deconvolve', *image((1e4 * np.array([spot(1.5), spot(2.5)]) + 0.1).astype('f4'), 'CYX'), '--input', 'psf=psf.tif', '--set', 'deconvolve.iterations=100')
assert np.allclose(sharp[:, 47:50, 63:66].sum((1, 2)), 1e4, rtol=0.06))");
}

TEST(RealImages, NucleiAreFoundAndSplit) {
  if (!have_data()) return;
  const Folder folder;
  ASSERT_EQ(cli({"run", "denoise-segment", "--backend", "cpu", "--input",
                 "image=" + data_file("microscopy/nuclei_2d.tif"), "-o", folder / "a.npy"})
                .status,
            0);
  const std::vector<double> ours = values_of(load(folder / "a.npy"));
  const std::vector<double> truth = values_of(load(data_file("microscopy/nuclei_2d_mask.tif")));
  std::map<double, double> our_sizes, true_sizes;
  std::map<std::pair<double, double>, double> shared;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] > 0) ++our_sizes[ours[i]];
    if (truth[i] > 0) ++true_sizes[truth[i]];
    if (ours[i] > 0 && truth[i] > 0) ++shared[{ours[i], truth[i]}];
  }
  double matched = 0;
  for (const auto& [pair, size] : shared)
    matched += 3 * size > our_sizes[pair.first] + true_sizes[pair.second] ? 1 : 0;
  EXPECT_GE(2 * matched / static_cast<double>(our_sizes.size() + true_sizes.size()), 0.73);
}

}  // namespace

}  // namespace lockstep::test
