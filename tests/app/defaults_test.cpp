// The shipped pipelines, with no tuning, on data that has the troubles of real scans.

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using Defaults = InFolder;

/// A cylinder of that radius and an attenuation of 0.005, on a detector of 128 columns.
const std::string cylinder_scan = R"(import h5py
degrees = np.arange(180.0); radii = np.hypot(*(np.indices((128, 128)) - 63.5))
def lines(radius):
    chord = lambda u, r: 2 * np.sqrt(np.maximum(r * r - u * u, 0))
    u = np.arange(128) - 65.3; a = np.deg2rad(degrees)[:, None]
    return (0.005 * (chord(u, radius) + chord(u - 30 * np.cos(a), 6)))[:, None].repeat(3, 1)
def scan(views, flats):
    with h5py.File('scan.h5', 'w') as file:
        for name, counts in ('data', views), ('data_white', flats): file['exchange/' + name] = np.minimum(counts, 65535).round().astype('u2')
        file['exchange/theta'] = degrees
def run(name, *more):
    global said; said = ok('run', name, '--input', 'scan=scan.h5', '--backend', 'cpu', '-o', 'out.npy', *more); return np.load('out.npy')[1] / 0.005
)";

TEST_F(Defaults, AnObjectWiderThanTheDetectorGetsNoBrightRim) {
  holds(cylinder_scan + R"(scan(2e4 * np.exp(-lines(100)), np.full((2, 3, 128), 2e4))
def rim(image): return image[(radii > 52) & (radii < 60)].mean() - image[radii < 20].mean()
assert abs(rim(run('ct-parallel'))) < 0.2 and rim(run('ct-parallel', '--set', 'fbp_filter.padding=zero')) > 0.5)");
}

TEST_F(Defaults, ACentreThatIsGivenIsEveryStages) {
  holds(cylinder_scan + R"(scan(2e4 * np.exp(-lines(50)), np.full((2, 3, 128), 2e4))
assert abs(np.median(run('ct-parallel', '--skip', 'center', '--set', 'recon.center=65.3')[radii < 20]) - 1) < 0.01)");
}

TEST_F(Defaults, SaturatedFlatsAreNamed) {
  holds(cylinder_scan + R"(random = np.random.default_rng(1)
for beam, limit, named in (1e5, 65535, True), (5e4, 65535, False), (4090, 4095, True), (4090, 65535, False), (7e4, 65520, True):
    scan(np.minimum(beam * np.exp(-lines(50)), limit), np.minimum(random.poisson(beam, (5, 3, 128)), limit))
    run('ct-plain'); assert (f'saturated at {limit}' in said) == named, (beam, limit))");
}

TEST_F(Defaults, TransmissionIsToldFromLineIntegrals) {
  holds(cylinder_scan + R"(np.savetxt('angles.txt', degrees)
for radius, transmission in (50, True), (50, False), (100, False), (120, False):
    np.save('scan.npy', (np.exp(-lines(radius)) if transmission else lines(radius)).astype('f4'))
    ok('run', 'ct-iterative', '--input', 'scan=scan.npy', '--input', 'angles=angles.txt', '--until', 'line_integrals', '--backend', 'cpu', '-o', 'out.npy')
    assert np.allclose(np.load('out.npy'), lines(radius), atol=1e-5), (radius, transmission))");
}

TEST_F(Defaults, AStageTakesAnotherKindAndAPipelineGoesByName) {
  holds(cylinder_scan + R"(scan(2e4 * np.exp(-lines(50)), np.full((2, 3, 128), 2e4))
direct, fourier = run('ct-plain'), run('ct-plain', '--set', 'recon.kind=fourier_backproject')
assert 0 < abs(fourier - direct)[radii < 20].max() < 0.1
assert 'backproject' in refused('run', 'ct-plain', '-o', 'out.npy', '--set', 'recon.kind=backprojet')
assert 'ct-parallel' in refused('run', 'ct-paralel', '-o', 'out.npy')
open('ct-plain', 'w').write('format = 2'); assert 'newer' in refused('run', 'ct-plain', '-o', 'out.npy'))");
}

TEST_F(Defaults, AnOldBaselineKeepsThePlainMeanOfItsFlats) {
  const Outcome outcome =
      cli({"verify", "tests/data/zinger-in-flats.h5", "--require", "identical"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(cli({"verify", "tests/data/zinger-in-flats.h5", "--require", "identical", "--set",
                 "flat_field.average=robust"})
                .status,
            1);
}

}  // namespace
}  // namespace lockstep::test
