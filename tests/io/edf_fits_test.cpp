#include "core/base/random.hpp"
#include "tests/io/detector_files.hpp"

namespace lockstep::test {
namespace {

using EdfAndFits = DetectorFiles;

TEST_F(EdfAndFits, EveryTypeKeepsItsValues) {
  holds(R"(for type in 'i1 u1 i2 u2 i4 u4 i8 u8 f4 f8'.split():
    a = ramp((5, 7), type)
    if type[0] != 'f': a[0, :2] = np.iinfo(type).min, np.iinfo(type).max
    write('a.edf', edf(a) + edf(a[::-1].astype('>' + type))); write('a.fits', hdu(a))
    for name, expected in ('a.edf', np.stack([a, a[::-1]])), ('a.fits', a):
        got = read(name); same(got, expected); assert got.dtype == a.dtype, name)");
}

TEST_F(EdfAndFits, EdfIsReadAsProgramsWriteIt) {
  holds(R"(import gzip
a = ramp((2, 5, 7), 'u2')
write('cube.EDF', b'\n' + edf(a).replace(b' ;\n', b';\r\n').replace(b'Dim_', b'DIM_').replace(b'}\n', b'}\r\n', 1) + b'\n')
write('a.edf.gz', gzip.compress(edf(a[0], Size=80) + bytes(10) + edf(a[1], Title='{a} = b')))
write('long.edf', edf(a.astype('u8'), DataType='UnsignedLong'))
write('general.edf', b'{\nEDF_DataFormatVersion = 2.40 ;\nByteOrder = HighByteFirst ;\n}\n' + edf(a.astype('>u2')).replace(b'ByteOrder', b'Something'))
for name in 'cube.EDF', 'a.edf.gz', 'long.edf', 'general.edf': same(read(name), a)
write('plain.edf', gzip.decompress(open('a.edf.gz', 'rb').read())); same(read('plain.edf', '--select', 'x=1::2'), a[..., 1::2])
write('two.edf', edf(a[0]) + edf(a[1].astype('f4')))
assert 'series0 (5x7), series1' in refused('convert', 'two.edf', 'x.npy')
for keys, cause in ({'Compression': 'ZCompression'}, 'compressed by'), ({'Size': 6}, 'header is wrong'), ({'ByteOrder': ''}, 'ByteOrder'), ({'Dim_1': 3, 'Size': 60}, 'a size in it is wrong'):
    write('bad.edf', edf(a, **keys)); assert cause in refused('info', 'bad.edf'), keys)");
}

TEST_F(EdfAndFits, FitsIsScaledAndItsNamesAreOnlyNames) {
  holds(R"(a = ramp((2, 5, 7), 'i2')
write('a.fits', hdu(a, BSCALE=0.5, BZERO=-3, BLANK=4) + hdu(a[1], False, EXTNAME="'MASK'"))
same(read('a.fits'), np.where(a == 4, np.nan, a / 2 - 3)); same(read('a.fits:MASK'), a[1]); same(read('a.fits:hdu1'), a[1])
write('b.fits', hdu(a[:0]) + hdu(a, False)); same(read('b.fits'), a)
write('b[1].fits', hdu(a[1])[:2880 + 70]); same(read('b[1].fits'), a[1])
put('stack/p{}.fits', a, 9); same(read('stack'), a); same(read('stack/p1*.fits'), a[1:]))");
}

TEST_F(EdfAndFits, CompressedTilesAreReadInParts) {
  holds(R"(a = np.random.default_rng(1).integers(0, 65536, (3, 20, 30)).astype('u2')
f = np.where(a % 7, a / 3, np.nan).astype('f4')
for values, options in (a, ['-r']), (a, ['-g2', '-t', '8,8']), (f, ['-g', '-q', '0']), (f, ['-q', '-0.01']):
    write('a.fits', hdu(values)); write('a.fz', subprocess.check_output(['fpack', '-S', *options, 'a.fits']))
    got = read('a.fz', '--select', 'z=1:', '--select', 'y=3:19:5', '--select', 'x=4:20')
    assert got.dtype == values.dtype and np.allclose(got, values[1:, 3:19:5, 4:20], 0, 0.01, True), options
write('a.fz', open('a.fz', 'rb').read().replace(b'RICE_1', b'PLIO_1'))
assert 'funpack' in refused('info', 'a.fz'))");
}

TEST_F(EdfAndFits, DamagedFilesAreReadOrRefused) {
  holds(R"(a = np.random.default_rng(1).integers(0, 999, (2, 9, 40)).astype('u2')
write('a.edf', edf(a[0]) + edf(a[1])); write('a.fits', hdu(a) + hdu(a.astype('f4'), False))
write('b.fits', hdu(a)); write('a.fz', subprocess.check_output(['fpack', '-S', 'b.fits'])))");
  for (const std::string name : {"a.edf", "a.fits", "a.fz"}) {
    const std::string sound = read_text(folder_ / name);
    std::vector<std::size_t> telling;
    for (std::size_t i = 0; i < sound.size(); ++i) {
      if (sound[i] != ' ' && sound[i] != '\0') telling.push_back(i);
    }
    Index refusals = 0;
    for (Index trial = 0; trial < 300; ++trial) {
      std::string bytes = sound;
      const std::size_t at = telling[Random(1).bits(trial) % telling.size()];
      bytes[at] = "09-7 =;}\xff"[Random(2).bits(trial) % 9];
      if (trial % 4 == 0) bytes.resize(at);
      const std::string file = folder_.write(name, bytes);
      try {
        load(file);
      } catch (const InputError& error) {
        ++refusals;
        EXPECT_THAT(error.what(), testing::AllOf(testing::StartsWith(file),
                                                 testing::Not(testing::HasSubstr("\n"))));
      }
    }
    EXPECT_GT(refusals, 70) << name;
  }
}

}  // namespace
}  // namespace lockstep::test
