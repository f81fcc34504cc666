// What we write, as other tools read it; and what happens when writing cannot work.

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Writing = InFolder;

TEST_F(Writing, OtherToolsReadTheSameValuesAndType) {
  EXPECT_EQ(py(R"(import h5py, nibabel, scipy.io, subprocess, tifffile
readers = {'npy': np.load, 'h5': lambda f: h5py.File(f)['data'][()], 'tif': tifffile.imread, 'mat': lambda f: scipy.io.loadmat(f)['data'],
           'nii.gz': lambda f: np.asarray(nibabel.load(f).dataobj).T}
random, checked = np.random.default_rng(1), 0
for type in 'u1 i2 u8 f4 f8 c8'.split():
    a = (random.uniform(0, 99, (2, 3, 5, 7)) + (1j if type == 'c8' else 0)).astype(type)
    np.save('in.npy', a)
    for ending, read in readers.items():
        subprocess.run(['lockstep', 'convert', 'in.npy', 'a.' + ending], check=True, capture_output=True)
        b = read('a.' + ending)
        assert b.dtype == {'u8tif': 'u4'}.get(type + ending, type) and np.array_equal(a, b), (type, ending)
        checked += 1
print(checked))"),
            "30\n");
}

TEST_F(Writing, TextPicturesAndBartKeepTheValues) {
  py("np.save('a.npy', ramp((5, 2), 'u2') * 7000); np.save('f.npy', ramp((5, 2), 'f8') / 7)");
  const Outcome outcome =
      sh("set -e; for e in png cfl; do lockstep convert a.npy a.$e; done; for e in csv txt mtx.gz; "
         "do lockstep convert f.npy f.$e; done");
  EXPECT_THAT(
      outcome.err,
      HasSubstr("a.cfl: its format has no uint16; the same values are stored as complex64"));
  EXPECT_EQ(py(R"(import scipy.io; from PIL import Image
a, f = np.load('a.npy'), np.load('f.npy')
print(np.array_equal(Image.open('a.png'), a), np.array_equal(np.fromfile('a.cfl', 'c8').reshape((5, 2), order='F'), a),
      [np.array_equal(b, f) for b in (np.loadtxt('f.csv', delimiter=','), np.loadtxt('f.txt'), scipy.io.mmread('f.mtx.gz'))]))"),
            "True True [True, True, True]\n");
  EXPECT_EQ(values_of(convert(load(folder_ / "a.npy"), DType::complex64)),
            values_of(load(folder_ / "a")));
  for (const std::string lossy : {"f.png", "f.cfl"})
    EXPECT_THAT(sh("lockstep convert f.npy " + lossy).err,
                HasSubstr("would change these float64 values"));
}

TEST_F(Writing, ASparseMatrixStaysSparse) {
  py("import scipy.io, scipy.sparse as s; scipy.io.mmwrite('a.mtx', s.random(9, 7, 0.2, "
     "random_state=1) * (1 + 2j))");
  ASSERT_EQ(sh("lockstep convert a.mtx a.mat && lockstep convert a.mat b.mtx").status, 0);
  EXPECT_EQ(py(R"(from scipy.io import *
a = mmread('a.mtx').tocsc()
print((loadmat('a.mat')['data'] != a).nnz, (mmread('b.mtx').tocsc() != a).nnz, mmread('b.mtx').nnz == a.nnz))"),
            "0 0 True\n");
}

TEST_F(Writing, AHyperstackHasItsAxesAndPixelSize) {
  save(folder_ / "a.tif",
       Array(
           {DType::float32, {{"c", 2}, {"z", 3, 0.002}, {"y", 5, 0.0005}, {"x", 7, 0.00025}}, {}}));
  EXPECT_EQ(py(R"(import tifffile
f = tifffile.TiffFile('a.tif')
top, bottom = f.pages[0].tags['XResolution'].value
print(f.series[0].axes, f.series[0].shape, f.imagej_metadata['spacing'], f.imagej_metadata['unit'], top / bottom))"),
            "ZCYX (3, 2, 5, 7) 2 micron 4.0\n");
}

TEST_F(Writing, Hdf5HoldsThePipelineAndEnvironment) {
  ASSERT_EQ(cli({"run", ct_plain, "--input", small_scan, "--backend", "cpu", "--set",
                 "recon.size=9", "-o", folder_ / "a.h5"})
                .status,
            0);
  EXPECT_EQ(py("import h5py; f = h5py.File('a.h5'); open('p.toml', 'wb').write(f['pipeline'][()]); "
               "print('host' in f['environment'].attrs)"),
            "True\n");
  EXPECT_EQ(
      sh("lockstep run p.toml --backend cpu -o b.h5 && lockstep diff a.h5 b.h5 --require identical")
          .status,
      0);
}

TEST_F(Writing, AFolderOfSlicesReplacesOnlySlices) {
  ASSERT_EQ(
      sh("lockstep convert sample:noise-5x3x4 s/ && lockstep convert sample:noise-2x3x4 s/").status,
      0);
  EXPECT_EQ(sh("ls s").out, "slice_0000.tif\nslice_0001.tif\n");
  EXPECT_TRUE(same_bits(load(folder_ / "s"), load("sample:noise-2x3x4")));
  EXPECT_EQ(sh("lockstep diff s sample:noise-2x3x4 --require identical").status, 0);
  EXPECT_THAT(sh("lockstep convert s/slice_0001.tif s/").err, HasSubstr("it holds an input"));
  EXPECT_THAT(sh("lockstep convert s s/slice_0001.tif").err, HasSubstr("it is an input"));
  EXPECT_THAT(sh("touch s/mine.tif; lockstep convert sample:noise-3x4 s/").err,
              HasSubstr("it holds mine.tif"));
  EXPECT_THAT(folder_.files(), ElementsAre("s"));
}

TEST_F(Writing, AFullDiskIsReportedAndTheEarlierFileSurvives) {
  for (const std::string name : {"a.npy", "a.h5", "a.tif", "a.mat", "a.nii", "a.nii.gz", "a.cfl",
                                 "a.mtx", "a.csv", "a.png"}) {
    const Folder folder;
    const std::string file = folder.write(name, "earlier");
    const Outcome outcome =
        cli({"convert", "sample:noise-200x300-uint8", file}, "trap '' XFSZ; ulimit -f 20");
    EXPECT_EQ(outcome.status, 2) << name;
    EXPECT_THAT(outcome.err, HasSubstr("cannot write " + file + ": File too large"));
    EXPECT_EQ(read_text(file), "earlier");
    EXPECT_THAT(folder.files(), ElementsAre(name));
  }
}

TEST_F(Writing, AResultThatAFormatCannotHoldIsRefusedBeforeTheWork) {
  const Names run{"run", ct_plain, "--input", small_scan, "-o", folder_ / "a.png"};
  EXPECT_THAT(cli(with_option(run, "--backend", {"worker:false"})).err,
              HasSubstr("a PNG file holds one real image"));
  EXPECT_THAT(cli(with_option(with_option(run, "--backend", {"cpu"}), "--select", {"row=0:1"})).err,
              HasSubstr("are stored as 0 to 65535"));
  EXPECT_EQ(std::ranges::max(values_of(load(folder_ / "a.png"))), 65535);
}

}  // namespace
}  // namespace lockstep::test
