#include "core/api/inputs/open.hpp"
#include "core/base/random.hpp"
#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using BadFiles = InFolder;

TEST_F(BadFiles, CutAnywhereTheyAreRefusedOrStillWhole) {
  const Array array = load("sample:noise-23x31-uint8");
  std::map<std::string, std::string> files;
  for (const std::string name :
       {"a.npy", "a.h5", "a.tif", "a.mat", "a.nii", "a.nii.gz", "a.mtx.gz", "a.png", "a.cfl"}) {
    save(folder_ / name, array);
    files[name] = read_text(folder_ / name);
  }
  if (!have_data()) return;
  for (const std::string name :
       {"CT_small.dcm", "MR_small_RLE.dcm", "EMD-3197.map", "data_float64_forder.npz:arr0",
        "v7_partial.mat:var2", "v7.3_partial.mat:var2", "shapes_lzw_tiled.tif",
        "_blobs_3d_fiji_skeleton.tif"}) {
    files[name] = read_text(data_file("formats/" + split(name, ':')[0]));
  }
  for (const auto& [name, bytes] : files) {
    const std::string file = folder_.write(split(name, ':')[0], bytes);
    const Array whole = load(folder_ / name);
    for (Index cut = 0; cut < 40; ++cut) {
      const std::size_t size =
          Random(1).bits(cut) %
          (cut % 2 == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 600));
      write_file(file, bytes.substr(0, size));
      try {
        EXPECT_TRUE(same_bits(load(folder_ / name), whole)) << name << size;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::AllOf(testing::StartsWith(file + ": "),
                                                 testing::Not(HasSubstr("\n"))));
      }
    }
  }
}

TEST_F(BadFiles, AnyPartOfAStreamIsHeldToItsChecksum) {
  py(R"(import gzip, struct, nibabel
a = ramp((12, 200, 300))
np.savez('a.npz', a)
nii = nibabel.Nifti1Image(a.T, None).to_bytes()
mrc = struct.pack('4i', 300, 200, 12, 2).ljust(1024, b'\0') + a.tobytes()
for name, data in {'a.nii.gz': nii, 'padded.nii.gz': nii + bytes(500000), 'a.mrc.gz': mrc}.items():
    open(name, 'wb').write(gzip.compress(data, 0)))");
  for (const std::string name : {"a.npz", "a.nii.gz", "padded.nii.gz", "a.mrc.gz"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ(ramp_in(name), "float32 (z 12, y 200, x 300)");
    std::string bytes = read_text(folder_ / name);
    bytes[5000] ^= 1;
    const Source source = io::open_array(folder_.write(name, bytes));
    for (const Range slices : {Range{0, 1}, {0, 1}, {11, 12}, {0, 12}}) {
      const Box box{slices, {0, 200}, {0, 300}};
      EXPECT_THAT(refusal([&] { source.read_box(box, {}); }), HasSubstr("is damaged"));
    }
  }
}

TEST_F(BadFiles, AnArchivesMemberThatUnpacksToMoreThanItsSizeIsRefused) {
  py(R"(import io, struct, zipfile, zlib
npy = io.BytesIO(); np.save(npy, ramp((30, 20))); sound = npy.getvalue()
for more in 2, 5000:
    name, longer = f'{more}.npz', sound + bytes(more)
    with zipfile.ZipFile(name, 'w', zipfile.ZIP_DEFLATED) as z: z.writestr('a.npy', longer)
    data = open(name, 'rb').read()
    for field in len, zlib.crc32: data = data.replace(struct.pack('I', field(longer)), struct.pack('I', field(sound)))
    open(name, 'wb').write(data))");
  for (const std::string name : {"2.npz", "5000.npz"})
    EXPECT_THAT(problem_with(name), HasSubstr("is damaged")) << name;
}

TEST_F(BadFiles, AHeaderThatClaimsTooMuchGetsOneLine) {
  py(R"(import struct, gzip, zlib, scipy.io, tifffile, nibabel
from PIL import Image
a = ramp((30, 20), 'u1')
def patch(name, old, new): data = open(name, 'rb').read(); assert old in data; open(name, 'wb').write(data.replace(old, new, 1))
np.save('a.npy', a); patch('a.npy', b'(30, 20), }        ', b'(300000, 200000), }')
scipy.io.savemat('a.mat', {'a': a}); patch('a.mat', struct.pack('ii', 30, 20), struct.pack('ii', 30000, 20000))
scipy.io.savemat('b.mat', {'a': a}); patch('b.mat', struct.pack('ii', 30, 20), struct.pack('ii', 31, 20))
tifffile.imwrite('a.tif', a, compression='zlib'); patch('a.tif', struct.pack('HHII', 256, 4, 1, 20), struct.pack('HHII', 256, 4, 1, 2**30))
nibabel.Nifti1Image(a, None).to_filename('a.nii'); patch('a.nii', struct.pack('hh', 30, 20), struct.pack('hh', 30000, 20000))
open('a.nii.gz', 'wb').write(gzip.compress(open('a.nii', 'rb').read()))
Image.fromarray(a).save('a.jpg'); patch('a.jpg', struct.pack('>HH', 30, 20), struct.pack('>HH', 60000, 60000))
Image.fromarray(a).save('a.png'); old = open('a.png', 'rb').read()[12:33]; new = b'IHDR' + struct.pack('>II', 90000, 90000) + old[12:17]
patch('a.png', old, new + struct.pack('>I', zlib.crc32(new)))
open('a.mtx', 'w').write('%%MatrixMarket matrix array real general\n90000 90000\n1\n')
open('a.mrc', 'wb').write(struct.pack('4i', 9000, 9000, 9000, 2).ljust(2000, b'\0')))");
  for (const std::string name : {"a.npy", "a.mat", "b.mat", "a.tif", "a.nii", "a.nii.gz", "a.jpg",
                                 "a.png", "a.mtx", "a.mrc"}) {
    const Outcome outcome =
        cli_within(200'000'000, {"convert", folder_ / name, folder_ / "out.h5"});
    EXPECT_EQ(outcome.status, 2) << name;
    EXPECT_THAT(outcome.err, testing::StartsWith("lockstep: " + folder_ / name + ": it is "));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }
}

TEST_F(BadFiles, MislabelledOnesAreNamedForWhatTheyAre) {
  save(folder_ / "a.png", load("sample:noise-3x4-uint8"));
  for (const std::string name : {"a.tif", "a.h5", "a.mat", "a.csv", "a.dcm"}) {
    EXPECT_THAT(refusal([&] { load(folder_.write(name, read_text(folder_ / "a.png"))); }),
                HasSubstr("but holds PNG"));
    EXPECT_THAT(refusal([&] { load(folder_.write(name, "<html>Not found</html>")); }),
                HasSubstr(name + ": "));
  }
  EXPECT_THAT(refusal([&] { load(folder_.write("my cells.czi", "ZISRAWFILE")); }),
              HasSubstr(fmt::format("bfconvert '{}' '{}'", folder_ / "my cells.czi",
                                    folder_ / "my cells.ome.tif")));
}

TEST_F(BadFiles, ANameThatIsTooLongIsBadInput) {
  const std::string name(300, 'a');
  for (const Names& command :
       {Names{"info", name + "*.tif"}, Names{"info", name + ".nii"}, Names{"verify", name + ".h5"}})
    EXPECT_EQ(cli(command).status, 2) << command[0];
}

TEST_F(BadFiles, NanAndInfinityAreCounted) {
  const std::string file = folder_.write("a.csv", "1.5,nan,3\ninf,5,6\n");
  const std::string pipeline =
      folder_.write("p.toml",
                    "\xEF\xBB\xBF"
                    "format = 1\r\ninputs.a = 'a.csv'\r\n[[stage]]\r\nkind = 'median'\r\n");
  const std::string warning = "warning: " + file + ": it holds NaN or infinity in 2 of 6 values\n";
  EXPECT_EQ(cli({"convert", file, folder_ / "b.h5"}).err, warning);
  EXPECT_EQ(cli({"run", pipeline, "--backend", "cpu", "-o", folder_ / "b.h5"}).err, warning);
  EXPECT_THAT(cli({"compare", pipeline, "--backend", "cpu"}).err, HasSubstr(warning));
}

}  // namespace
}  // namespace lockstep::test
