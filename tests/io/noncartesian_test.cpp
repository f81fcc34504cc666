// K-space with a trajectory, in the layouts and units that other programs save. NumPy makes the
// samples by direct sums.

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

const std::string radial_scan = R"(y, x = np.mgrid[-12:12, -12:12]
body = np.exp(-(((x - 2) / 6)**2 + ((y + 1) / 8)**2)**2) * (1 + 0.5 * np.tanh(x + y / 2))
coils = np.array([np.exp(1j * angle + (x * np.cos(angle) + y * np.sin(angle)) / 14) for angle in np.arange(3) * 2]); coils /= np.linalg.norm(coils, axis=0)
def sampled(images, k): return np.tensordot(images, np.exp(-2j * np.pi * (k[..., 0] * x[..., None, None] + k[..., 1] * y[..., None, None])), 2).astype('c8')
def spokes(count): angle = np.arange(count) * 1.9416; return np.arange(-24, 24)[:, None] / 48 * np.stack([np.cos(angle), np.sin(angle)], 1)[:, None]
k = spokes(30); data = sampled(coils * body, k)
def words(more, **arrays):
    for name, values in arrays.items():
        if not isinstance(values, str): np.save(name, values); values = name + '.npy'
        more += ('--input', f'{name}={values}')
    return 'run', 'mri-noncartesian', '--backend', 'cpu', '-o', 'out.npy', *more
def image(*more, **arrays): global said; said = ok(*words(more, **arrays)); return np.load('out.npy')
def no_image(*more, **arrays): return refused(*words(more, **arrays))
def off(found, truth): return np.linalg.norm(found - truth) / np.linalg.norm(truth)
size = '--set', 'samples.size=24'
)";

class NonCartesian : public InFolder {};

TEST_F(NonCartesian, EveryLayoutAndUnitGivesTheSameImage) {
  holds(
      radial_scan +
      R"(plain = image(*size, kspace=data, trajectory=k); assert off(plain, body) < 0.03 and 'warning' not in said
for samples, points in (data.T, k.T), (data.transpose(1, 0, 2), 2 * np.pi * k), (data, 24 * (k[..., 0] + 1j * k[..., 1]).T), (data.reshape(3, -1), k.reshape(-1, 2).T), (data[None], np.dstack([k, 0 * k[..., :1]]) * 77):
    assert off(image(*size, kspace=samples, trajectory=points), plain) < 1e-4, points.shape
assert off(image(kspace=data, trajectory=24 * k), plain) < 1e-4 and 'taken to be cycles_per_fov, and its image 24 x 24' in said
assert off(image(kspace=data, trajectory=k)[12:36, 12:36], body) < 0.05 and '48 x 48' in said
assert off(image('--set', 'samples.field_of_view=120', kspace=data, trajectory=k * 200), plain) < 1e-4 and 'x 5 mm' in ok('info', 'out.npy'))");
}

TEST_F(NonCartesian, AxesOfOneLengthAndFlatSamplesAreToldByTheirEnergy) {
  holds(
      radial_scan +
      R"(k = spokes(48); data = sampled(coils * body, k); plain = image(*size, kspace=data, trajectory=k)
for samples, points in (data.transpose(0, 2, 1), k), (data.T, k), (data.reshape(3, -1), k), (data, k.reshape(-1, 2)):
    assert off(image(*size, kspace=samples, trajectory=points), plain) < 1e-4, (samples.shape, points.shape))");
}

TEST_F(NonCartesian, AnImageNeedNotBeSquareAndKxMayComeLast) {
  holds(
      radial_scan +
      R"(narrow = body[:, 4:20] * np.exp(-(x[:, 4:20] / 6)**4); data = sampled(coils * np.pad(narrow, [(0, 0), (4, 4)]), k)
tall = '--set', 'samples.size=24x16'
assert off(image(*tall, kspace=data, trajectory=k * (16, 24)), narrow) < 0.04
assert 'samples.order=kx_last' in no_image(*tall, kspace=data, trajectory=(k * (16, 24))[..., ::-1])
assert off(image(*tall, '--set', 'samples.order=kx_last', kspace=data, trajectory=(k * (16, 24))[..., ::-1]), narrow) < 0.04)");
}

TEST_F(NonCartesian, ASavedTrajectoryGivesTheSameImageAgain) {
  holds(radial_scan +
        R"(plain = image(*size, '--save', 'samples.trajectory=saved.cfl', kspace=data, trajectory=k)
assert off(image(*size, kspace=data, trajectory='saved.cfl'), plain) < 1e-4)");
}

TEST_F(NonCartesian, ASpiralWithGapsInItsMiddleNeedsMaps) {
  holds(
      radial_scan +
      R"(turn = np.linspace(0, 1, 160); arms = 12 * turn * np.exp(2j * np.pi * (1.5 * turn + np.arange(8)[:, None] / 8))
data = sampled(coils * body, np.dstack([arms.real, arms.imag]) / 24)
assert off(image(*size, kspace=data, trajectory=arms), body) < 0.04
assert '--input maps=FILE' in no_image(*size, kspace=data[:, ::2], trajectory=arms[::2])
assert off(image(*size, kspace=data[:, ::2], trajectory=arms[::2], maps=coils), body) < 0.1)");
}

TEST_F(NonCartesian, GivenWeightsGiveTheDirectSums) {
  holds(radial_scan +
        R"(for weights in np.random.default_rng(1).random((30, 48)), np.linspace(1, 2, 48):
    waves = np.exp(2j * np.pi * (k[..., 0, None, None] * x + k[..., 1, None, None] * y))
    sums = np.linalg.norm(np.tensordot(data * weights, waves, 2), axis=0)
    assert off(image(*size, '--until', 'gridded', kspace=data, trajectory=k, weights=weights.T), sums) < 1e-5)");
}

TEST_F(NonCartesian, BartsFilesKeepTheirOrientation) {
  holds(radial_scan + R"(def cfl(name, values):
    open(name + '.hdr', 'w').write('# Dimensions\n' + ' '.join(map(str, values.shape)) + '\n'); values.T.astype('c8').tofile(name + '.cfl'); return name + '.cfl'
found = image(kspace=cfl('k', data.T[None]), trajectory=cfl('t', 24 * np.stack([k[..., 1].T, k[..., 0].T, np.zeros((48, 30))])))
assert off(found, body) < 0.03 and 'warning' not in said)");
}

TEST_F(NonCartesian, AStackOfStarsIsAVolume) {
  holds(radial_scan + R"(along = np.array([0.2, 1, 0.7, 0.1]); kz = np.arange(-2, 2)
stack = np.einsum('csr,p->cpsr', data, np.exp(-2j * np.pi * np.outer(kz, kz) / 4) @ along)
points = np.array([np.dstack([24 * k, np.full((30, 48), z)]) for z in kz])
assert off(image('--until', 'gridded', kspace=stack, trajectory=points), along[:, None, None] * body) < 0.05
per_metre = points / (0.12, 0.12, 0.012)
assert off(image('--until', 'gridded', '--set', 'samples.field_of_view=120', kspace=stack, trajectory=per_metre), along[:, None, None] * body) < 0.05
assert 'z 3 mm, y 5 mm, x 5 mm' in ok('info', 'out.npy'))");
}

TEST_F(NonCartesian, ShotsMakeFramesThatTemporalTvSharpens) {
  holds(
      radial_scan +
      R"(k = spokes(50); series = np.array([body * (1 + (t > 2) * (x**2 + y**2 < 16)) for t in range(6)])
data = np.concatenate([sampled(coils * series[min(t, 5)], k[8 * t:8 * t + 8]) for t in range(7)], 1)
frames = *size, '--set', 'samples.shots_per_frame=8'
plain = image(*frames, kspace=data, trajectory=k); assert 'only 2 shots, and is left out' in said
sharp = image(*frames, '--set', 'recon.kind=compressed_sensing', '--set', 'recon.penalty=temporal_tv', kspace=data, trajectory=k)
assert off(sharp, series) < 0.08 and off(sharp, series) < 0.7 * off(plain, series), (off(sharp, series), off(plain, series))
named = image(*size, '--set', 'kspace.axes=coil,t,shot,readout', kspace=data[:, :48].reshape(3, 6, 8, 48), trajectory=k[:48].reshape(6, 8, 48, 2))
assert off(named, plain) < 1e-5)");
}

TEST_F(NonCartesian, SpokesWithTooLongAStepLeaveNoFrameAroundTheImage) {
  holds(
      radial_scan +
      R"(angle = np.arange(40) * np.pi / 40; k = np.linspace(-0.5, 0.5, 24)[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)[:, None]
body = np.exp(-((x / 7)**2 + (y / 8)**2)**3); error = off(image(*size, kspace=sampled(coils * body, k), trajectory=k), body)
assert error < 0.03, error)");
}

TEST_F(NonCartesian, WhatTheDataDoesNotDecideIsAskedFor) {
  holds(
      radial_scan +
      R"(turn = np.linspace(0, 1, 48)**0.7; arms = turn * np.exp(2j * np.pi * (turn + np.arange(30)[:, None] / 30))
assert 'samples.size=N' in no_image(kspace=data, trajectory=arms / 2) and 'samples.field_of_view=MM' in no_image(kspace=data, trajectory=arms * 250)
assert 'samples.field_of_view=MM' in no_image(*size, kspace=data, trajectory=arms * 250) and 'unit=relative' in no_image(*size, kspace=data, trajectory=arms * 250)
assert 'nothing gives its input \'trajectory\'' in no_image(kspace=data)
assert 'kspace.axes=' in no_image(kspace=data[:, 1:], trajectory=k) and 'kspace.axes=' in no_image(kspace=np.array([data] * 2), trajectory=k)
assert 'kx, ky' in no_image(kspace=data, trajectory=k[..., 0]) and 'is complex' in no_image(kspace=abs(data), trajectory=k)
assert 'does not move' in no_image(kspace=data, trajectory=0 * k) and 'must be finite' in no_image(kspace=data, trajectory=k / (k != 0))
assert 'does not fit an image' in no_image(*size, '--set', 'samples.unit=cycles_per_pixel', kspace=data, trajectory=24 * k)
assert 'no negative coordinates' in no_image(kspace=data, trajectory=k + 0.5)
assert 'its weights' in no_image(kspace=data, trajectory=k, weights=np.ones(47)) and 'must be positive' in no_image(kspace=data, trajectory=k, weights=-np.ones(48)))");
}

}  // namespace
}  // namespace lockstep::test
