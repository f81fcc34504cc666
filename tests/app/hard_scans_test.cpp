// The CT pipelines, with no tuning, on scans that have the troubles of real ones.

#include "tests/app/defaults.hpp"

namespace lockstep::test {
namespace {

/// Discs about an axis, as (x, y, radius, attenuation): their line integrals, and their picture.
const std::string disc_scans = R"(import h5py
def rod(r): return [(0, 0, r, 0.01), (0.4 * r, 0.2 * r, 0.2 * r, 0.01), (-0.2 * r, -0.5 * r, 0.12 * r, 0.02)]
def lines(discs, degrees, center, columns=96, source=1e9):
    a = np.deg2rad(degrees)[:, None]; u = (np.arange(3 * columns) - 1) / 3 - center; total = 0
    for x, y, r, mu in discs:
        miss = (u * (source - x * np.sin(a) - y * np.cos(a)) - source * (x * np.cos(a) - y * np.sin(a))) / np.hypot(u, source)
        total = total + 2 * mu * np.sqrt(np.maximum(r * r - miss**2, 0))
    return total.reshape(-1, 1, columns, 3).mean(3)
def off(image, discs, reach=None):
    y, x = np.indices(image.shape[-2:]) - (image.shape[-1] - 1) / 2
    truth = sum(mu * np.clip(r + 0.5 - np.hypot(x - u, y - v), 0, 1) for u, v, r, mu in discs)
    return error(image, truth, np.hypot(x, y) < (reach or discs[0][2] + 3))
def scan(views, degrees, flats=None):
    with h5py.File('scan.h5', 'w') as file:
        file['exchange/data'] = views.astype('f4'); file['exchange/theta'] = degrees
        if flats is not None: file['exchange/data_white'] = flats.astype('f4')
    return '--input', 'scan=scan.h5'
half, whole = np.arange(0, 180, 1.5), np.arange(0, 360, 1.5)
fan = '--set geometry.source_distance=200 --set geometry.detector_distance=400 --set geometry.pixel=2'.split()
)";

TEST_P(OnHardData, EveryPipelineTellsWhatAScanHolds) {
  check(disc_scans + R"(sums = lines(rod(36), half, 50.3).repeat(2, 1)
for name in 'ct-parallel', 'ct-plain':
    for views, more, scale in (sums, [], 1), (np.exp(-sums), [], 1), (300 * sums, [], 300), (5e4 * np.exp(-sums), ['--input', 'flats=50000'], 1):
        assert off(run(name, *scan(views, half), *more)[0] / scale, rod(36)) < 0.06, (name, scale, more)
assert 'flats=NUMBER' in refused('run', 'ct-parallel', '--input', 'scan=scan.h5', '-o', 'out.npy')
hollow = lines([(0, 0, 150, 0.0032), (0, 0, 40, -0.002), (30, 10, 15, 0.008)], half, 50.3)
assert np.allclose(run('ct-iterative', *scan(hollow, half), '--set', 'geometry.beam=parallel', '--until', 'line_integrals'), hollow))");
}

TEST_P(OnHardData, FlatsFromBeforeAndAfterAreInterpolated) {
  check(
      disc_scans +
      R"(sums = lines(rod(70), half, 50.3).repeat(2, 1); before, after = np.linspace(1e4, 2e4, 96), np.linspace(1.6e4, 1.5e4, 96)
part = (np.arange(120)[:, None, None] + 0.5) / 120; views = np.exp(-sums) * (before + part * (after - before))
flats = np.array([[before] * 2] * 3 + [[after] * 2] * 3)
with h5py.File('scan.nx', 'w') as file:
    file['entry/detector/data'] = np.concatenate([flats[:1], views, flats[3:]]).astype('f4'); file['entry/detector/image_key'] = [1] + [0] * 120 + [1] * 3
    file['entry/sample/rotation_angle'] = [0, *half, 0, 0, 0]; file['entry/sample/rotation_angle'].attrs['units'] = 'degrees'
for source in scan(views, half, flats), ('--input', 'scan=scan.nx'):
    assert np.allclose(run('ct-plain', *source, '--until', 'minus_log', '--select', 'angle=30:'), sums[30:], atol=1e-5)
    assert np.allclose(run('ct-plain', *source, '--until', 'minus_log', '--memory', '30kB'), sums, atol=1e-5))");
}

TEST_P(OnHardData, FlatsGoThroughTheScansBinsAndCrops) {
  check(
      disc_scans +
      R"(gains = random.uniform(1e4, 2e4, (1, 8, 96)); source = scan(0.25 * gains.repeat(120, 0), half, gains)
pipeline('scan.h5', 'kind = "crop"; select = "angle=5:9,column=10:60"', 'kind = "flip"; axis = "row"', 'kind = "bin"', 'kind = "flat_field"')
assert np.allclose(run('p.toml'), np.full((4, 4, 25), 0.25)))");
}

TEST_P(OnHardData, AFadingBeamIsLevelled) {
  check(disc_scans + R"(beam = 2e4 * np.linspace(1, 0.7, 240)[:, None, None]
for name, source, more in ('ct-parallel', 1e9, []), ('ct-fan', 200, fan):
    views = random.poisson(beam * np.exp(-lines(rod(36), whole, 50.3, source=source).repeat(2, 1)))
    assert off(run(name, *scan(views, whole, np.full((1, 2, 96), 2e4)), *more)[0], rod(36)) < 0.08, name)");
}

TEST_P(OnHardData, FaultsOfTheDetectorAndTheFlatsLeaveTheAxisAndThePicture) {
  check(
      disc_scans +
      R"(views = random.poisson(2e4 * np.exp(-lines(rod(36), half, 50.3).repeat(3, 1))); flats = random.poisson(2e4, (10, 3, 96))
def over(columns, value, frames): return np.where(np.isin(np.arange(96), columns), value, frames)
def shaded(frames): return over([0, 1, 2, 3, 93, 94, 95], random.normal(0, 2, frames.shape), frames)
for name, (seen, lit) in dict(dead=(over([30, 31, 32], 0, views), flats), hot=(over([60, 61, 62], 65000, views), flats), chips=(views * over(range(9, 96, 16), 0.9, 1), flats),
                              slits=(shaded(views), shaded(flats)), longer=(views, 2 * flats), shorter=(views, flats / 2)).items():
    assert off(run('ct-parallel', *scan(seen, half, lit))[1], rod(36)) < 0.1, name
layers = [(0, 0, r, 0.01 * (-1)**i) for i, r in enumerate(range(42, 5, -3))]; source = scan(lines(layers, half, 50.3) + random.normal(0, 0.005, (120, 1, 96)), half)
assert off(run('ct-parallel', *source)[0], layers) < 1.1 * off(run('ct-parallel', *source, '--skip', 'remove_stripes')[0], layers))");
}

TEST_P(OnHardData, ASmallObjectShowsTheSenseOfAFan) {
  check(disc_scans + R"(
for sense in 1, -1:
    assert off(run('ct-fan', *scan(lines(rod(16), sense * whole, 50.3, source=200) + random.normal(0, 0.01, (240, 1, 96)), whole), *fan)[0], rod(16)) < 0.12, sense
for x, y in random.uniform(-8, 8, (8, 2)):
    run('ct-fan', *scan(lines([(x, y, 5, 0.05)], whole[:140:2], 50.3, source=200) + random.normal(0, 0.003, (70, 1, 96)), whole[:140:2]), *fan); assert 'sense 1' in said, (x, y))");
}

TEST_P(OnHardData, AnOffsetScanIsWeightedAtAnyOverlap) {
  check(disc_scans + R"(
for name, source, more in ('ct-parallel', 1e9, []), ('ct-fan', 200, fan):
    for center in 5.4, 30.2, 66.3, 88.6:
        image = run(name, *scan(lines(rod(58), whole, center, source=source), whole), *more)[0]
        assert image.shape == (192, 192) and off(image, rod(58)) < 0.07, (name, center, off(image, rod(58)))
        assert off(run(name, '--input', 'scan=scan.h5', *more, '--set', f'recon.center={center}', '--skip', 'center')[0], rod(58)) < 0.07, (name, center)
    assert 'off the detector' in refused('run', name, '--input', 'scan=scan.h5', *more, '--set', 'recon.center=101', '-o', 'out.npy')
assert run('ct-fan', '--select', 'column=150:').shape[-1] == 468)");
}

TEST_P(OnHardData, ALeaningAxisIsSetUprightAlsoInSlabs) {
  check(
      disc_scans +
      R"(source = scan(np.concatenate([lines(rod(36), half, 46 + 0.05 * (row - 23.5)) for row in range(48)], 1), half)
volume = run('ct-parallel', *source); assert max(off(volume[z], rod(36)) for z in (3, 24, 44)) < 0.08 and 'tilt 2.' in said
assert np.array_equal(run('ct-parallel', *source, '--memory', '4MB', *['--backend', backend] * (backend != 'cpu')), volume) and 'to a slab' in said
assert off(run('ct-parallel', *source, '--set', 'recon.center=46')[3], rod(36)) < 0.08)");
}

TEST_P(OnHardData, AShortScanShowsItsTilt) {
  check(disc_scans + R"(short = np.arange(0, 220, 2.0)
for slope in 0, 0.05:
    source = scan(np.concatenate([lines(rod(36), short, 46 + slope * (row - 23.5), source=200) for row in range(48)], 1), short)
    assert off(run('ct-fan', *source, *fan)[3], rod(36)) < 0.09 and ('tilt 2.' if slope else 'tilt 0,') in said, slope)");
}

TEST_P(OnHardData, AnIterativeVolumeGetsNoBrightRim) {
  check(disc_scans +
        R"(few = half[::3]; brief = '--set geometry.beam=parallel --set recon.iterations=60'.split()
for discs, more in (rod(20), ['--set', 'recon.size=20', '--set', 'recon.kind=sirt']), (rod(33), []):
    source = scan(lines(discs, few, 24.5, 48), few)
    assert off(run('ct-iterative', *source, *brief, *more)[0], discs, 99) < 0.15 < off(run('ct-iterative', *source, *brief, *more, '--set', 'recon.margin=none')[0], discs, 99))");
}

TEST_P(OnHardData, PaganinRefusesAnotherUnit) {
  check(R"(
for setting, name in ('energy=20000', 'energy'), ('pixel=0.65', 'pixel'), ('pixel=6.5e-7', 'pixel'):
    assert f'its {name}' in refused('run', 'ct-phase', '--backend', backend, '-o', 'out.npy', '--set', 'paganin.' + setting))");
}

TEST_P(OnHardData, IntegersRecordWhatTheyStandFor) {
  check(R"(import nibabel, tifffile
values = random.uniform(-0.002, 0.02, (3, 20, 30)).astype('f4'); np.save('in.npy', values)
codes = run(pipeline('in.npy', 'kind = "cast"; type = "uint16"')); assert codes.dtype == 'u2' and (codes.min(), codes.max()) == (0, 65535)
np.save('units.npy', 1e5 * values - 1000); ok('run', pipeline('units.npy', 'kind = "cast"; type = "uint16"'), '--backend', backend, '-o', 'a.h5'); assert np.allclose(read('a.h5'), 1e5 * values - 1000, atol=0.02)
pipeline('in.npy', 'kind = "cast"; type = "uint16"')
for name in 'a.npy', 'a.h5', 'a.nii', 'a.tif', 'slices/':
    for more in [], ['--memory', '6kB'] * (name != 'a.nii'):
        ok('run', 'p.toml', '--backend', backend, '-o', name, *more); assert np.allclose(read(name), values, atol=2e-7), name
said = tifffile.TiffFile('a.tif').imagej_metadata
assert np.allclose(said['c0'] + said['c1'] * tifffile.imread('a.tif'), values, atol=2e-7) and np.allclose(nibabel.load('a.nii').get_fdata().T, values, atol=2e-7))");
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, OnHardData, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace lockstep::test
