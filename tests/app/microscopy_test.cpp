// The PSFs that are computed or resampled for a deconvolution, and deconvolution in tiles.

#include "tests/app/defaults.hpp"

namespace lockstep::test {
namespace {

const std::string microscope_stacks = R"(import tifffile
from scipy import ndimage, signal, special
def sets(stage='deconvolve', **values): return [word for key, value in values.items() for word in ('--set', f'{stage}.{key}={value}')]
def psf_of(*more):
    ok('run', 'deconvolve', '--backend', 'cpu', '-o', 'out.npy', '--save', 'deconvolve.psf=psf.npy', *sets(iterations=1), *more)
    return np.load('psf.npy')
def computed(shape, voxel, **optics):
    np.save('in.npy', np.ones(shape, 'f4')); return psf_of('--input', 'image=in.npy', *sets('image', spacing=voxel, unit='um'), *sets(**optics))
def ome(name, values, channels, objective='LensNA="1.2" Immersion="Water"'):
    c, z, y, x = values.shape
    tifffile.imwrite(name, values.astype('f4'), photometric='minisblack', metadata=None, description=f'''<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">
<Instrument ID="Instrument:0"><Objective ID="Objective:0" LensNA="0.3" Immersion="Air"/><Objective ID="Objective:1" {objective}/></Instrument>
<Image ID="Image:0"><ObjectiveSettings ID="Objective:1"/><Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="float" SizeX="{x}" SizeY="{y}" SizeZ="{z}" SizeC="{c}" SizeT="1"
PhysicalSizeX="0.1" PhysicalSizeY="0.1" PhysicalSizeZ="0.3">{''.join(f'<Channel {one}/>' for one in channels)}<TiffData/></Pixels></Image></OME>''')
    return '--input', 'image=' + name
)";

class Microscopy : public InFolder {};

// At a small aperture the vectorial model is Airy's pattern across, and a squared sinc along z.
TEST_F(Microscopy, ComputedPsfsAreThoseOfDiffraction) {
  holds(microscope_stacks + R"(small = dict(aperture=0.1, wavelength=500, immersion=1)
y, x = np.mgrid[-15:16, -15:16] * 0.25
def airy(r, wavelength=0.5): v = 2 * np.pi * 0.1 * np.maximum(r, 1e-9) / wavelength; return (2 * special.j1(v) / v)**2
wide = computed((13, 16, 16), '10,0.25,0.25', microscope='widefield', **small)
assert wide.shape == (25, 31, 31) and abs(wide[12] - airy(np.hypot(y, x))).max() < 0.005
assert abs(wide[:, 15, 15] - np.sinc(np.arange(-12, 13) * 10 * (1 - 0.99**0.5) / 0.5)**2).max() < 0.005
assert abs(computed((16, 16), 0.25, microscope='two_photon', excitation=900, **small) - airy(np.hypot(y, x), 0.9)**2).max() < 0.005
v, u = np.mgrid[-61:62, -61:62] * 0.05; disc = np.hypot(v, u) <= 3.05
seen = np.array([[airy(np.hypot(a - v, b - u))[disc].mean() for b in x[0]] for a in x[0]]) * airy(np.hypot(y, x), 0.45)
assert abs(computed((16, 16), 0.25, microscope='confocal', excitation=450, **small) - seen / seen.max()).max() < 0.005
# Every plane near the focus has the same light, also at a high aperture.
oil = dict(microscope='widefield', aperture=1.4, wavelength=500, immersion=1.518)
planes = computed((4, 60, 60), '0.2,0.1,0.1', **oil).sum((1, 2))
assert np.ptp(planes) < 0.01 * planes.max()
# Focusing into water leaves rings beyond the focus, as the steepest rays need the stage further in.
deep, turned = (computed((20, 8, 8), '0.2,0.1,0.1', medium=1.333, depth=depth, **oil)[:, 7, 7] for depth in (10, -10))
assert deep.argmax() == 19 and deep[28:].sum() > 3 * deep[:11].sum() and np.allclose(deep, turned[::-1], atol=1e-5))");
}

TEST_F(Microscopy, OpticsComeFromOmeOrAreAskedFor) {
  holds(microscope_stacks + R"(stack = np.ones((2, 4, 9, 9))
channels = ['AcquisitionMode="WideField" EmissionWavelength="460"', 'PinholeSize="40" EmissionWavelength="0.61" EmissionWavelengthUnit="um" ExcitationWavelength="561"']
source = ome('a.ome.tif', stack, channels); both = psf_of(*source); water = dict(aperture=1.2, immersion=1.333)
assert np.allclose(both[0], computed((4, 9, 9), '0.3,0.1,0.1', microscope='widefield', wavelength=460, **water))
second = computed((4, 9, 9), '0.3,0.1,0.1', microscope='confocal', wavelength=610, excitation=561, **water)
assert np.allclose(both[1], second) and np.allclose(psf_of(*source, '--select', 'c=1:2'), second)
ok('convert', 'a.ome.tif', 'a.h5'); assert np.array_equal(psf_of('--input', 'image=a.h5'), both)
assert not np.allclose(psf_of(*source, *sets(wavelength='460,520'))[1], second)
ok('record', 'deconvolve', *source, *sets(iterations=2), '--backend', 'cpu', '-o', 'good.h5'); ok('verify', 'good.h5')
def says(*words): return refused('run', 'deconvolve', '--backend', 'cpu', '-o', 'out.npy', *words)
bare = says('--input', 'image=sample:noise-4x9x9')
assert all(word in bare for word in ('--input psf=FILE', 'microscope', 'aperture', 'wavelength', 'immersion', 'spacing=Z,Y,X'))
assert says(*ome('b.ome.tif', stack, channels, 'Immersion="Oil"')).endswith('does not say: aperture\n')
assert 'taken by STED' in says(*ome('b.ome.tif', stack, [channels[0], 'AcquisitionMode="STED" EmissionWavelength="600"']))
assert 'no objective has an aperture of 1.4' in says(*source, *sets(aperture=1.4))
assert 'from 100 to 3000 nm' in says(*source, *sets(wavelength=0.52)) and '2 channels' in says(*source, *sets(wavelength='400,500,600'))
assert 'far larger than the PSF' in says(*source, *sets('image', spacing='0.3,0.1,0.1'))
assert 'both a PSF and aperture' in says(*sets(aperture=1)))");
}

TEST_P(OnHardData, APsfOfAnotherVoxelSizeIsResampled) {
  check(microscope_stacks + R"(def bell(shape, voxel, shift=0):
    edges = [(np.arange(n + 1) - n / 2 - off) * size / sigma for n, size, sigma, off in zip(shape, voxel, (0.5, 0.2, 0.2), (0, shift, -shift))]
    z, y, x = (np.diff(special.ndtr(one)) for one in edges); return z[:, None, None] * y[:, None] * x
def stored(name, values, voxel):
    tifffile.imwrite(name + '.tif', values.astype('f4'), imagej=True, resolution=(1 / voxel[2], 1 / voxel[1]), metadata={'axes': 'ZYX', 'unit': 'um', 'spacing': voxel[0]})
    return '--input', f'{name}={name}.tif'
voxel = 0.25, 0.1, 0.1; right = bell((15, 17, 17), voxel)
source = *stored('image', 1 + signal.fftconvolve(1e4 * (random.random((12, 24, 24)) < 0.003), right, 'same'), voxel), *sets(iterations=10)
sharp = run('deconvolve', *source, *stored('psf', right, voxel))
for shape, own, limit in ((40, 48, 48), (0.1, 0.04, 0.04), 0.01), ((15, 14, 14), (0.25, 0.15, 0.15), 0.05):
    bead = 100 + 1e6 * bell(shape, own, 0.3)
    assert error(run('deconvolve', *source, *stored('psf', np.fft.ifftshift(bead), own)), sharp) < limit and 'resampled' in said, error(np.load('out.npy'), sharp)
assert 'too far apart' in refused('run', 'deconvolve', '-o', 'out.npy', *source, *stored('psf', right, (250, 100, 100))))");
}

TEST_P(OnHardData, DeconvolutionInTilesGivesTheResultOfTheWhole) {
  check(
      microscope_stacks +
      R"(psfs = ndimage.gaussian_filter(np.pad(random.random((2, 2, 3, 3)), ((0, 0), (1, 2), (4, 2), (1, 4))), (0, 0.7, 1, 1))
tifffile.imwrite('psf.tif', psfs.astype('f4').swapaxes(0, 1), imagej=True, metadata={'axes': 'ZCYX'})
stack = random.poisson(20 + ndimage.gaussian_filter(1e4 * (random.random((2, 24, 70, 90)) < 0.002), (0, 1, 1.5, 1.5))).astype('f4')
tifffile.imwrite('in.tif', stack.swapaxes(0, 1), imagej=True, metadata={'axes': 'ZCYX'})
stack[0, 3, 30, 40] = np.nan; np.save('in.npy', stack[0]); np.save('plane.npy', np.tile(stack[1, 12], (6, 5)))
measured = '--input', 'image=in.tif', '--input', 'psf=psf.tif'
for words, limit in ((*measured, *sets(iterations=4, background=10)), 1e-5), ((*measured, *sets(iterations=4, acceleration='biggs', tv=0.002, stop_at=1e-9)), 1e-3), \
        (('--input', 'image=in.npy', *sets(iterations=2, sigma=1)), 1e-5), *((('--input', 'image=plane.npy', *sets(kind='wiener', sigma=1.5, border=border)), 1e-4) for border in ('padded', 'periodic')):
    whole = run('deconvolve', *words, '--memory', '1GB'); tiled = run('deconvolve', *words, '--memory', '1GB' if backend != 'cpu' else '8MB', *(('--gpu-memory', '2400kB') if backend != 'cpu' else ()))
    assert 'streamed' in said and np.array_equal(np.isnan(whole), np.isnan(tiled)), said
    assert np.nanmax(abs(tiled - whole)) < limit * np.nanmax(whole), (words, np.nanmax(abs(tiled - whole)) / np.nanmax(whole)))");
}

// EPFL's bars were simulated for these optics, and have been binned by 4 since.
TEST_F(Microscopy, TheComputedPsfSharpensTheBars) {
  if (!have_data()) return;
  holds(microscope_stacks + fmt::format("bars = '{}'", data_file("microscopy/bars_synthetic")) + R"(
ok('run', 'deconvolve', '--backend', 'cpu', '-o', 'out.npy', '--input', f'image={bars}_data.tif', *sets('image', spacing='1,0.4,0.4', unit='um'),
   *sets(microscope='widefield', aperture=1.4, wavelength=500, immersion=1.518))
truth = tifffile.imread(bars + '_actual.tif').ravel()
assert np.corrcoef(np.load('out.npy').ravel(), truth)[0, 1] > 0.5)");
}

}  // namespace
}  // namespace lockstep::test
