// Raw MRI data in ISMRMRD files: real ones, and those that h5py writes with the format's fields.

#include <future>

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

const std::string ismrmrd_writer = R"(import h5py
counters = 'kspace_encode_step_1 kspace_encode_step_2 average slice contrast phase repetition set'.split()
head = np.dtype([('flags', 'u8'), *((name, 'u2') for name in 'number_of_samples active_channels discard_pre discard_post center_sample encoding_space_ref trajectory_dimensions'.split()),
                 ('position', 'f4', 3), ('slice_dir', 'f4', 3), ('idx', [(name, 'u2') for name in counters])], align=True)
def line(samples, y=0, z=0, flags=(), traj=(), **fields):
    one = np.zeros((), head); one['flags'] = sum(1 << flag - 1 for flag in flags); one['active_channels'], one['number_of_samples'] = samples.shape
    one['center_sample'] = samples.shape[1] // 2; one['trajectory_dimensions'] = np.size(traj) // samples.shape[1]; one['slice_dir'] = 0, 0, 1
    for name, value in {counters[0]: y, counters[1]: z, **fields}.items(): (one['idx'] if name in counters else one)[name] = value
    return one, np.array(traj, 'f4').ravel(), samples.astype('c8').ravel().view('f4')
def write(lines, matrix, centre, wanted=None, more='', trajectory='cartesian', name='a.h5'):
    def space(tag, size): xyz = lambda scale: ''.join(f'<{axis}>{scale * n}</{axis}>' for axis, n in zip('xyz', (*size, 1))); return f'<{tag}><matrixSize>{xyz(1)}</matrixSize><fieldOfView_mm>{xyz(2)}</fieldOfView_mm></{tag}>'
    limits = ''.join(f'<kspace_encoding_step_{i + 1}><center>{at}</center></kspace_encoding_step_{i + 1}>' for i, at in enumerate(centre))
    table = np.zeros(len(lines), [('head', head), ('traj', h5py.vlen_dtype('f4')), ('data', h5py.vlen_dtype('f4'))])
    for i, one in enumerate(lines): table[i] = one
    with h5py.File(name, 'w') as file:
        file['dataset/data'] = table
        file['dataset/xml'] = [f'<ismrmrdHeader><encoding>{space("encodedSpace", matrix)}{space("reconSpace", wanted or matrix)}<encodingLimits>{limits}</encodingLimits><trajectory>{trajectory}</trajectory>{more}</encoding></ismrmrdHeader>']
    return name
random = np.random.default_rng(3)
def noise(*shape): return (random.normal(size=shape) + 1j * random.normal(size=shape)).astype('c8')
def centred(values, axes, transform=np.fft.fftn): return np.fft.fftshift(transform(np.fft.ifftshift(values, axes), axes=axes, norm='ortho'), axes)
def sense(name, *more): ok('run', 'mri-sense', '--backend', 'cpu', '--input', 'kspace=' + name, '-o', 'out.npy', *more); return np.load('out.npy')
def not_sense(name): return refused('run', 'mri-sense', '--backend', 'cpu', '--input', 'kspace=' + name, '-o', 'out.npy')
y, x = np.mgrid[-16:16, -32:32]
body = np.exp(-(((x - 2) / 9)**2 + (y / 9)**2)**3) * (1 + 0.5 * (x > 3))
coils = np.array([np.exp(1j * angle + (x * np.cos(angle) + y * np.sin(angle)) / 14) for angle in np.arange(4) * np.pi / 2]); coils /= np.linalg.norm(coils, axis=0)
measured = centred(coils * body, (1, 2))
def misfit(image): return np.linalg.norm(image - body[:, 16:48]) / np.linalg.norm(body)
)";

class Ismrmrd : public InFolder {};

TEST_F(Ismrmrd, RealFilesGiveTheirPublishedAnswers) {
  if (!have_data()) return;
  holds(ismrmrd_writer +
        fmt::format("siemens, koma = '{}', '{}'", data_file("mri/siemens_gre_ismrmrd.h5"),
                    data_file("mri/koma_epi.mrd")) +
        R"(
def sums(values): flat = (values.real + 2 * values.imag.astype('f8')).ravel(); return flat.sum(), flat @ (np.arange(flat.size) % 97 + 1)
lines = read(siemens); assert lines.shape == (160, 2, 320) and np.allclose(sums(lines), (-0.00320560066, -0.0184061243), 1e-6, 0)
image = sense(siemens); combined = np.linalg.norm(centred(lines, (0, 2), np.fft.ifftn), axis=1)[:, 80:240]
assert image.shape == (160, 160) and np.unravel_index(image.argmax(), image.shape) == (57, 47) and np.corrcoef(image.ravel(), combined.ravel())[0, 1] > 0.99
assert 'y 1.25 mm, x 1.25 mm' in ok('info', 'out.npy') and 'oversampling' not in ok('info', 'out.npy')
stored = read(koma + ':acquisitions'); assert np.allclose(sums(stored), (3.66598281, 203.010506), 1e-6, 0)
stored[1::2] = stored[1::2, :, ::-1]; assert np.array_equal(read(koma), stored)
assert np.allclose(read(koma + ':trajectory')[1, 0], (0.5, -0.49)) and sense(koma).shape == (101, 101) and 'x 2.3 mm' in ok('info', 'out.npy'))");
}

TEST_F(Ismrmrd, EachLineGoesToItsPlace) {
  holds(
      ismrmrd_writer +
      R"(right = noise(3, 2, 4, 8, 2, 12); right[:, :, :, :2] = right[..., :3] = 0; lines = [line(noise(2, 20), flags=[19])] * 2
for number, place in enumerate((0, 2, 1)):
    for t, z, y in np.ndindex(2, 4, 6):
        echo = np.pad(right[place, t, z, y + 2, :, 3:], ((0, 0), (1, 2)), constant_values=9); change = noise(2, 12) / 8
        own = dict(y=y, z=z, slice=number, repetition=t + 5, position=(0, 0, place), center_sample=4)
        lines += [line(noise(2, 7), flags=[(23, 24, 26, 27, 28, 29)[y]], **own), line(echo + change, discard_pre=1, discard_post=2, flags=[20, 21] * t, **own),
                  line((echo - change)[:, ::-1], discard_pre=2, discard_post=1, flags=[22], average=1, **own)]
write(lines, (12, 8, 4), (2, 2))
assert np.allclose(read('a.h5'), right, atol=1e-6) and read('a.h5:noise').shape == (2, 2, 20)
assert np.allclose(read('a.h5', '--select', 'slice=1:2', '--select', 'coil=1:2', '--select', 'x=2:7', '--select', 'y=3:5'), right[1:2, :, :, 3:5, 1:, 2:7], atol=1e-6)
stages('a.h5', 'b.npy', 'kind = "arrange_kspace"'); assert np.allclose(np.load('b.npy'), np.moveaxis(right, 4, 2), atol=1e-6))");
}

TEST_F(Ismrmrd, CalibrationLinesGiveTheMapsAndOversamplingIsRemoved) {
  holds(ismrmrd_writer + R"(even = [line(measured[:, k], k) for k in range(0, 32, 2)]
assert misfit(sense(write(even + [line(measured[:, k], k, flags=[20]) for k in range(9, 24, 2)], (64, 32), [16], (32, 32)))) < 0.03
other = centred(5 * coils * (body > 0.02), (1, 2))
assert misfit(sense(write([line(other[:, k, 16:48], k, flags=[20]) for k in range(8, 24)] + even, (64, 32), [16], (32, 32)))) < 0.05
assert read('a.h5:calibration').shape == (32, 4, 64) and not read('a.h5')[1::2].any()
# With no centre in the header, partial Fourier data is centred by its values.
assert misfit(sense(write([line(measured[:, k], k - 6) for k in range(6, 32)], (64, 26), [], (32, 26)))) < 0.06)");
}

TEST_F(Ismrmrd, VoxelsKeepTheirSizeAcrossSlicesAndSelections) {
  holds(ismrmrd_writer + R"(import nibabel
write([line(measured[:, k], k, slice=i, position=(0, 0, 8 * i)) for i in range(3) for k in range(32)], (64, 32), [16], (32, 32))
for select, shape, voxel in ('x=0:', (32, 32), (2, 2)), ('x=16:48', (16, 32), (4, 2)), ('x=::2', (32, 32), (2, 2)), ('y=8:24', (32, 16), (2, 4)):
    ok('run', 'mri-sense', '--backend', 'cpu', '--input', 'kspace=a.h5', '--select', select, '-o', 'v.nii'); image = nibabel.load('v.nii')
    assert image.shape == (*shape, 3) and image.header.get_zooms() == (*voxel, 8), (select, image.shape, image.header.get_zooms())
    ok('convert', 'a.h5', 'part.h5', '--select', select); ok('run', 'mri-sense', '--backend', 'cpu', '--input', 'kspace=part.h5', '-o', 'v.nii')
    assert nibabel.load('v.nii').header.get_zooms() == (*voxel, 8), select)");
}

TEST_F(Ismrmrd, NavigatorsRemoveTheGhostOfReversedLines) {
  holds(ismrmrd_writer + R"(skewed = centred(coils * body * np.exp(0.6j + 0.05j * x), (1, 2))
def echo(k, backwards, *flags): return line(skewed[:, k, ::-1], k, flags=[22, *flags]) if backwards else line(measured[:, k], k, flags=flags)
train = [echo(k, k % 2) for k in range(32)]
assert abs(read(write(train, (64, 32), [16], trajectory='epi')) - measured.swapaxes(0, 1)).max() > 0.1
assert abs(read(write([echo(16, k % 2, 24) for k in range(3)] + train, (64, 32), [16], trajectory='epi')) - measured.swapaxes(0, 1)).max() < 1e-4)");
}

TEST_F(Ismrmrd, AStoredTrajectoryPlacesLinesOrShowsThatTheyAreNotCartesian) {
  holds(ismrmrd_writer + R"(values = noise(8, 2, 8); values[1::2] = 0; along = np.arange(-4, 4)
for unit, half in (1 / 8, 0), (31.25, 0.5):
    lines = [line(values[k], traj=unit * (half + np.stack([along, np.full(8, k - 4)], 1))) for k in (6, 0, 2, 4)]
    assert np.array_equal(read(write(lines, (8, 8), [], trajectory='other')), values)
write([line(values[k], k, traj=np.outer(along / 8, (np.cos(k), np.sin(k)))) for k in range(8)], (8, 8), [], trajectory='radial')
assert np.array_equal(read('a.h5'), values) and read('a.h5:trajectory').shape == (8, 8, 2) and 'its trajectory is radial' in not_sense('a.h5')
ramps = ''.join(f'<userParameterLong><name>{name}</name><value>{us}</value></userParameterLong>' for name, us in (('rampUpTime', 100), ('acqDelayTime', 30)))
assert 'ramp-sampled' in not_sense(write([line(values[k], k) for k in range(8)], (8, 8), [4], more=f'<trajectoryDescription>{ramps}</trajectoryDescription>', trajectory='epi')))");
}

TEST_F(Ismrmrd, SpokesAreGriddedInTheirFramesAndLoseTheirOversampling) {
  holds(ismrmrd_writer + R"(def spoke(number, **counters):
    k = np.outer(np.arange(-34, 32) / 64, (np.cos(1.9416 * number), np.sin(1.9416 * number)))
    samples = np.tensordot(coils * body, np.exp(-2j * np.pi * (x[..., None] * k[:, 0] + y[..., None] * k[:, 1])), 2); samples[:, :2] = 1e6
    return line(samples * (1 + counters['repetition']), number, traj=np.column_stack([k, np.ones(66)]), discard_pre=2, **counters)
lines = [spoke(number, repetition=number % 2) for number in range(120)]
ok('run', 'mri-noncartesian', '--backend', 'cpu', '--input', 'kspace=' + write(lines, (64, 60), [], (32, 32), trajectory='radial'), '-o', 'out.npy')
first, second = np.load('out.npy'); assert max(misfit(first), misfit(second / 2)) < 0.06 and 'x 2 mm' in ok('info', 'out.npy'), misfit(first)
ok('run', 'mri-noncartesian', '--backend', 'cpu', '--input', 'kspace=' + write(lines, (64, 64), [], (32, 32), trajectory='radial'), '-o', 'out.npy')
assert misfit(np.load('out.npy')[0]) < 0.06 and 'x 2 mm' in ok('info', 'out.npy')
assert 'differ in their number of readouts' in refused('convert', write(lines[1:], (64, 60), [], trajectory='radial'), 'b.npy'))");
}

TEST_F(Ismrmrd, TwoThreadsReadOneFile) {
  holds(ismrmrd_writer + "write([line(noise(2, 8), y) for y in range(100)], (8, 100), [50])");
  const Source source = io::open_array(folder_ / "a.h5");
  const Array alone = source.read({});
  const auto read_often = [&] {
    for (int i = 0; i < 100; ++i) EXPECT_TRUE(same_bits(source.read({}), alone));
  };
  std::future<void> other = std::async(std::launch::async, read_often);
  read_often();
  other.get();
}

/// The maps go through the same combination of coils as the data, whether they are given, or made
/// from the scan or from a separate calibration.
TEST_F(Ismrmrd, ANoiseScanWhitensTheCoilsAndCompressionKeepsTheImage) {
  holds(ismrmrd_writer + R"(mixing = 0.01 * (np.eye(4) + np.outer((4, 3j, 0, -3), (1, 0, 0, 0)))
def hiss(count): return mixing @ noise(4, count)
lines = [line(measured[:, k] + hiss(64), k) for k in range(32)] + [line(hiss(256), flags=[19]) for _ in range(8)]
name = write(lines, (64, 32), [16], (32, 32)); np.save('maps.npy', coils.astype('c8'))
for more in (), ('--input', 'maps=maps.npy'):
    white, plain = misfit(sense(name, *more)), misfit(sense(name, '--skip', 'whitened', *more)); assert white < 0.8 * plain, (white, plain)
open('p.toml', 'w').write('format = 1\ninputs.kspace = "a.h5"\nstage = [{kind = "arrange_kspace"}, {id = "few", kind = "compress_coils", coils = 3}, {kind = "coil_maps"}, '
    '{kind = "sense", input = "few", maps = "coil_maps"}, {kind = "crop", select = "prescribed"}, {kind = "complex_part"}]')
write([line(measured[:, k], k) for k in range(0, 32, 2)] + [line(3j * measured[:, k], k, flags=[20]) for k in range(4, 28)], (64, 32), [16], (32, 32))
ok('run', 'p.toml', '--backend', 'cpu', '-o', 'out.npy'); assert misfit(np.load('out.npy')) < 0.08, misfit(np.load('out.npy')))");
}

TEST_F(Ismrmrd, DamagedFilesAreRefused) {
  holds(ismrmrd_writer + R"(sound = [line(noise(2, 8), k) for k in range(8)]
def says(lines, **more): return refused('convert', write(sound + lines, (8, 8), [4], name='a.mrd', **more), 'b.npy')
assert 'acquisition 8 has 32 numbers in its data, and its header says 24' in says([line(noise(2, 8), number_of_samples=6)])
assert 'has no samples' in says([line(noise(2, 8), discard_pre=8)]) and 'other coils' in says([line(noise(3, 8))])
assert 'its header lacks' in says([line(noise(2, 8), encoding_space_ref=1)]) and 'compressed' in says([line(noise(2, 8), flags=[54])])
assert 'of only 144 samples' in says([line(noise(2, 8), 60000, 60000)]) and 'cut short' in says([line(noise(2, 8), active_channels=60000)])
assert 'malformed' in says([], more='<open>')
assert "the counter 'echo'" in not_sense(write(sound + [line(noise(2, 8), contrast=1)], (8, 8), [4]))
whole = open('a.h5', 'rb').read(); open('a.h5', 'wb').write(whole[:len(whole) // 2]); refused('info', 'a.h5')
open('a.mrd', 'wb').write(bytes(600)); assert 'not ISMRMRD' in refused('info', 'a.mrd'))");
}

}  // namespace
}  // namespace lockstep::test
