// What BART, ImageJ, TIFF, tables and numbered files mean by what they hold.

#include <gmock/gmock.h>

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using Meanings = InFolder;

TEST_F(Meanings, BartsDimensionsAreWhatBartMakesThem) {
  holds(R"(def pair(name, sizes):
    open(name + '.hdr', 'w').write('# Dimensions\n' + ' '.join(map(str, sizes)) + '\n'); ramp(sizes, 'c8').T.tofile(name + '.cfl')
def sizes(name): return [int(size) for size in open(name + '.hdr').read().split()[2:]]
for given, arranged in [([4, 6, 1, 32], [32, 4, 6]), ([1, 6, 4, 3], [3, 6, 4]), ([6, 1, 4, 3], [3, 6, 4]), ([9, 8, 2], [1, 9, 8, 2]),
                        ([4, 6, 1, 2, 1, 1, 1, 1, 1, 1, 5], [5, 2, 4, 6])]:
    pair('k', given)
    stages('k', 'out.npy', 'kind = "arrange_kspace"; origin = "middle"'); assert list(np.load('out.npy').shape) == arranged, given
    ok('convert', 'out.npy', 'back.cfl')
    assert sizes('back')[:len(given)] == given and open('back.cfl', 'rb').read() == open('k.cfl', 'rb').read(), given
pair('k', [4, 6, 1, 2]); stages('k', 'out.cfl', 'kind = "fft2"')
assert sizes('out') == [4, 6, 1, 2] and np.allclose(read('out'), np.fft.fft2(ramp((4, 6, 1, 2)), axes=(0, 1)), atol=1e-3)
pair('k', [4, 6, 1, 2, 1, 3])
assert '--select echo=0:1' in refused('run', pipeline('k', 'kind = "arrange_kspace"'), '--backend', 'cpu', '-o', 'out.npy')
np.save('bare.npy', ramp((4, 6, 1, 2), 'c8')); ok('convert', 'bare.npy', 'out.cfl'); assert sizes('out') == [4, 6, 1, 2])");
}

TEST_F(Meanings, ImageJsCalibrationGivesTheValuesThatItShows) {
  holds(R"(import tifffile
stored = ramp((2, 3, 4), 'u2') * 9
def written(keys, values=stored):
    tifffile.imwrite('a.tif', values, description='ImageJ=1.53t\n' + keys.replace(' ', '\n') + '\n', metadata=None, photometric='minisblack'); return 'a.tif'
assert read(written('cf=0 c0=-32768.0 c1=1.0 vunit=Gray')).dtype == 'i2' and np.array_equal(read('a.tif'), stored - 32768.0)
for keys, expected in [('cf=0 c0=-10 c1=0.5 zeroclip=true', np.maximum(stored / 2 - 10, 0)), ('cf=1 c0=1 c1=2 c2=3.0E-2', 1 + 2.0 * stored + 0.03 * stored**2.0),
                       ('cf=5 c0=2 c1=0.5', 2 * np.sqrt(stored))]:
    assert np.allclose(read(written(keys + ' vunit=HU')), expected) and described('a.tif')['unit'] == 'HU', keys
assert np.allclose(read(written('cf=21 vunit=OD', stored.astype('u1') + 1)), np.log10(255 / (stored + 1)), atol=1e-6)
assert described(written('images=2 frames=2 finterval=250 tunit=ms'))['time']['step'] == 0.25)");
}

TEST_F(Meanings, WhatIsWrittenForImageJIsOfATypeThatItOpens) {
  holds(R"(import tifffile
def tiff(): return tifffile.TiffFile('a.tif').is_imagej, tifffile.imread('a.tif')
for type, stored in ('i1', 'i2'), ('f8', 'f4'), ('i8', 'i4'), ('u8', 'u4'):
    values = (ramp((2, 5, 6)) - 9 * (type[0] != 'u')).astype(type); np.save('in.npy', values); ok('convert', 'in.npy', 'a.tif')
    claimed, out = tiff(); assert claimed and out.dtype == stored and np.array_equal(out, values), type
for values in ramp((2, 5, 6), 'f8') / 7, ramp((2, 5, 6), 'i8') + 2**60:
    np.save('in.npy', values); assert 'plain TIFF' in ok('convert', 'in.npy', 'a.tif')
    claimed, out = tiff(); assert not claimed and np.array_equal(out, values) and np.array_equal(read('a.tif'), values)
stages('in.npy', 'a.tif', 'kind = "crop"'); assert np.array_equal(tiff()[1], values)
np.save('in.npy', ramp((2, 5, 6), 'f8') / 7)
assert 'plain TIFF' in stages('in.npy', 'a.tif', 'kind = "crop"') and np.array_equal(tiff()[1], np.load('in.npy'))
stages('in.npy', 'slices/', 'kind = "crop"'); assert np.array_equal(read('slices'), np.load('in.npy'))
tifffile.imwrite('rgb.tif', ramp((5, 6, 3)), photometric='rgb'); ok('convert', 'rgb.tif', 'a.tif')
assert tifffile.TiffFile('a.tif').series[0].axes == 'CYX' and np.array_equal(read('a.tif'), ramp((5, 6, 3))))");
}

TEST_F(Meanings, AThumbnailIsNoImageAndASeriesCanBePicked) {
  holds(R"(import tifffile
image, small = ramp((3, 20, 24), 'u2'), np.ones((5, 6), 'u2')
def written(*pages):
    with tifffile.TiffWriter('a.tif') as file:
        for values, options in pages: file.write(values, **{'metadata': None, 'photometric': 'minisblack', **options})
    return 'a.tif'
for marks in dict(subfiletype=1), dict():
    assert np.array_equal(read(written((small, marks), (image, {}))), image), marks
assert np.array_equal(read(written((small, dict(subfiletype=1, subifds=1)), (image[0], {}))), image[0])
assert 'FILE:thumbnail' in refused('info', written((small, dict(subfiletype=1)))) and np.array_equal(read('a.tif:thumbnail'), small)
written((image, dict(metadata={'axes': 'TYX'})), (image + 1, dict(metadata={'name': 'mask'})))
assert 'from series0 (3x20x24), mask (3x20x24)' in refused('convert', 'a.tif', 'out.npy')
assert np.array_equal(read('a.tif:series1'), image + 1) and described('a.tif:series0')['axis_names'][0] == 't'
assert np.array_equal(read(written(*[(frame, dict(metadata={})) for frame in image])), image))");
}

TEST_F(Meanings, ATableKeepsItsNamesAsText) {
  holds(R"(import csv
table = [['gene', 'a, b', '=1+1', 'say "x"'], ['@home', 1.5, 2, 3], ['#2 µ', 4.5, 5, 6], ['-', 7.5, 8, 9]]
csv.writer(open('in.csv', 'w'), quoting=csv.QUOTE_NONNUMERIC).writerows(table)
def cells(name): return list(csv.reader(open(name)))
for between in 'a.csv', 'a.tsv', 'a.txt', 'a.h5', 'a.npy', 'a.tif':
    ok('convert', 'in.csv', between); ok('convert', between, 'out.csv')
    assert cells('out.csv') == [['gene', 'a, b', "'=1+1", 'say "x"'], ["'@home", '1.5', '2', '3'], ['#2 µ', '4.5', '5', '6'], ["'-", '7.5', '8', '9']], between
stages('in.csv', 'out.csv', 'kind = "crop"; select = "y=0:2,x=0:2"', 'kind = "flip"', 'kind = "transpose"')
assert cells('out.csv') == [['', "'@home", '#2 µ'], ["'=1+1", '2', '5'], ['a, b', '1.5', '4.5']]
stages('in.csv', 'out.csv', 'kind = "reduce"; axis = "y"'); assert cells('out.csv') == [['a, b', "'=1+1", 'say "x"'], ['13.5', '15', '18']]
open('years.csv', 'w').write(',2019,2020\nnorth,1,2\nsouth,3,4\n')
ok('convert', 'years.csv', 'out.csv'); assert open('out.csv').read() == open('years.csv').read() and read('out.csv').shape == (2, 2)
stamps = 2**60 + ramp((3, 2), 'i8'); np.save('stamps.npy', stamps); ok('convert', 'stamps.npy', 'out.csv')
assert np.array_equal(read('out.csv'), stamps) and read('out.csv').dtype == 'i8')");
}

TEST_F(Meanings, FramesWhoseOrderOrAnglesAreInDoubtAreRefused) {
  holds(R"(import tifffile
os.mkdir('scan')
for number, angle in enumerate([0, 111.2, 42.5, 153.7, 85]): tifffile.imwrite(f'scan/p_{angle}_{number}.tif', np.full((2, 3), number, 'u2'))
assert 'scan:by=1 or scan:by=2' in refused('convert', 'scan', 'out.npy')
assert list(read('scan:by=2')[:, 0, 0]) == [0, 1, 2, 3, 4] and list(read('scan:by=1')[:, 0, 0]) == [0, 2, 4, 1, 3]
os.remove('scan/p_42.5_2.tif')
assert 'has a gap' in refused('run', pipeline('scan:by=2', 'kind = "cast"'), '--backend', 'cpu', '-o', 'out.npy', '--set', 'image.axes=angle,row,column',
                              '--set', 'angles.start=0', '--set', 'angles.stop=180'))");
}

}  // namespace
TEST_F(Meanings, BartsAxesOfSpaceAreAnImagesOwn) {
  holds(R"(import nibabel
for given, shape in ([4, 6, 1, 3], (6, 4, 1, 3)), ([4, 6] + [1] * 8 + [3], (6, 4, 1, 3)), ([4, 6, 1, 2] + [1] * 6 + [3], (6, 4, 1, 3, 2)):
    open('k.hdr', 'w').write('# Dimensions\n' + ' '.join(map(str, given)) + '\n'); values = ramp(given, 'c8'); values.T.tofile('k.cfl')
    ok('convert', 'k.cfl', 'k.nii'); out = np.asarray(nibabel.load('k.nii').dataobj)
    assert out.shape == shape and np.array_equal(out.reshape(6, 4, -1)[..., 0], values.reshape(4, 6, -1)[..., 0].T), given)");
}

TEST_F(Meanings, TablesOfOtherProgramsKeepTheirRowsAndHeadings) {
  holds(
      R"(for given, expected in [('id,a,b\n#1,1,2\n#2,3,4\nblank,5,6\n', 'id,a,b\n"#1",1,2\n"#2",3,4\nblank,5,6\n'),
    ('"a" "b"\n"3" 1.5 2\n"7" 3 4\n', ",a,b\n'3,1.5,2\n'7,3,4\n"), ('"a","b"\n"r1",1,2\n"r2",3,4\n', ',a,b\nr1,1,2\nr2,3,4\n'),
    ('t,x\ns,mm\n1.5,2\n3.5,4\n', 't s,x mm\n1.5,2\n3.5,4\n'), ('a,b\n# one, two\n1.5,2\n3.5,4\n', 'a,b\n1.5,2\n3.5,4\n'),
    (',v,v\n,mean,max\nkey,,\np,1,2\nq,3,4\n', 'key,v mean,v max\np,1,2\nq,3,4\n'), ('%CV,Area\n1.5,2\n3.5,4\n', '%CV,Area\n1.5,2\n3.5,4\n')]:
    open('in.csv', 'w').write(given); ok('convert', 'in.csv', 'out.csv')
    assert open('out.csv').read().replace('"', '') == expected.replace('"', ''), (given, open('out.csv').read())
open('in.csv', 'w').write('v\n1\n""\n3\n'); assert np.array_equal(read('in.csv'), [1, np.nan, 3], equal_nan=True)
open('in.csv', 'w').write('wl,400,500,600\ns1,3,2,3\ns2,4,5,6\n'); assert 'if it is a heading' in ok('convert', 'in.csv', 'out.npy')
open('in.csv', 'w').write('id,v\n9007199254740993,1.5\n'); assert 'rounded' in ok('convert', 'in.csv', 'out.npy'))");
}

}  // namespace lockstep::test
