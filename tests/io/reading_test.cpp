// Files as other tools write them.

#include <nlohmann/json.hpp>

#include "core/api/inputs/open.hpp"
#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Reading = InFolder;

TEST_F(Reading, MatchesWhatOtherToolsReadFromRealFiles) {
  if (!have_data()) return;
  for (const auto& entry : nlohmann::json::parse(read_text(data_file("formats/expected.json")))) {
    const std::string file = entry["file"];
    SCOPED_TRACE(file);
    const Array array = load(data_file("formats/" + file));
    Shape shape = array.spec().shape();
    std::erase(shape, 1);
    EXPECT_EQ(shape, entry["shape"].get<Shape>());
    const std::vector<double> parts = values_of(array);
    double sum = 0;
    double weighted = 0;
    for (Index i = 0; i < array.size(); ++i) {
      const double value =
          is_complex(array.spec().dtype) ? parts[2 * i] + 2 * parts[2 * i + 1] : parts[i];
      sum += value;
      weighted += value * static_cast<double>(i % 97 + 1);
    }
    EXPECT_NEAR(sum, entry["sum"], 1e-9 * std::abs(sum));
    EXPECT_NEAR(weighted, entry["weighted_sum"], 1e-9 * std::abs(weighted));
  }
}

TEST_F(Reading, RealFilesHaveTheirGeometry) {
  if (!have_data()) return;
  const auto spec = [](const char* file) { return io::open_array(data_file(file)).spec; };
  EXPECT_NEAR(spec("formats/CT_small.dcm").axes[0].spacing, 0.661468, 1e-9);
  EXPECT_NEAR(spec("formats/EMD-3197.map").axes[0].spacing, 11.4e-7, 1e-12);
  EXPECT_NEAR(spec("formats/example4d.nii.gz").axes[1].spacing, 2.2, 1e-5);
  EXPECT_EQ(describe(spec("formats/4D-series.ome.tif")), "int8 (t 7, z 5, y 167, x 439)");
  EXPECT_EQ(load(data_file("ct/htc2022_ta_full.mat:CtDataFull.sinogram")).spec().shape(),
            (Shape{721, 560}));
  EXPECT_EQ(load(data_file("ct/htc2022_ta_full.mat:CtDataFull.parameters.angles")).at(720), 360);
  EXPECT_EQ(
      io::open_data(data_file("matrices/well1850.mtx.gz")).main_array().read_sparse({}).rows.size(),
      8758);
}

TEST_F(Reading, Tiff) {
  py(R"(import tifffile as t
for type in 'u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8'.split():
    t.imwrite(type + '.tif', ramp((2, 7, 9), type), byteorder='>', photometric='minisblack', rowsperstrip=2, metadata=None)
t.imwrite('tiles.tif', ramp((2, 37, 41), 'u2'), tile=(16, 16), bigtiff=True, compression='zlib', predictor=True)
t.imwrite('planes.tif', ramp((20, 21, 3), 'u2').transpose(2, 0, 1), photometric='rgb', planarconfig='separate', metadata=None)
t.imwrite('fiji.tif', ramp((2, 3, 2, 5, 7)), imagej=True, resolution=(2, 4), metadata={'spacing': 3, 'unit': 'um', 'axes': 'TZCYX'})
t.imwrite('huge.tif', ramp((4, 5, 7)), imagej=True, truncate=True, byteorder='>', metadata={'axes': 'ZYX'})
t.imwrite('a.ome.tif', ramp((2, 3, 5, 7)), photometric='minisblack', metadata={'axes': 'CZYX', 'PhysicalSizeX': 0.5})
t.imwrite('bytes.tif', ramp((16, 16), 'u1'))
for codec in 'lzw zip packbits lzma zstd lerc'.split():
    assert os.system(f'tiffcp -c {codec} bytes.tif {codec}.tif') == 0)");
  for (const std::string code :
       {"u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"}) {
    const DType type = find_dtype(code[0], code[1] - '0').value_or(DType::float32);
    EXPECT_EQ(ramp_in(code + ".tif"), name_of(type) + " (z 2, y 7, x 9)");
  }
  for (const std::string codec : {"lzw", "zip", "packbits", "lzma", "zstd", "lerc"})
    EXPECT_EQ(ramp_in(codec + ".tif"), "uint8 (y 16, x 16)");
  EXPECT_EQ(ramp_in("tiles.tif"), "uint16 (z 2, y 37, x 41)");
  EXPECT_EQ(ramp_in("planes.tif"), "uint16 (y 20, x 21, sample 3)");
  EXPECT_EQ(ramp_in("fiji.tif"), "float32 (t 2, z 3, c 2, y 5, x 7)");
  EXPECT_THAT(describe_attributes(load(folder_ / "fiji.tif").spec()),
              ElementsAre(Names{"spacing", "z 0.003 mm, y 0.00025 mm, x 0.0005 mm"}));
  EXPECT_EQ(ramp_in("huge.tif"), "float32 (z 4, y 5, x 7)");
  EXPECT_EQ(ramp_in("a.ome.tif"), "float32 (c 2, z 3, y 5, x 7)");
  EXPECT_DOUBLE_EQ(load(folder_ / "a.ome.tif").spec().axes[3].spacing, 0.0005);
}

TEST_F(Reading, FoldersAndGlobs) {
  py(R"(import tifffile as t
for name in ['s: ü', 'gap', 'odd', 'two']: os.mkdir(name)
for i, frame in enumerate(ramp((12, 3, 5), 'u2')):
    t.imwrite(f's: ü/p{i + 1}.' + ['tif', 'TIF', 'tiff'][i % 3], frame)
    t.imwrite(f'gap/p{i + (i > 6)}.tif', frame)
    t.imwrite(f'odd/p{i}.tif', frame[:, :4] if i == 0 else frame)
    t.imwrite(f'two/p{i}.tif', frame)
    t.imwrite(f'two/rock{i}.tif', frame + 1)
for name in ['notes.txt', '._p1.tif', 'Thumbs.db']: open('s: ü/' + name, 'w').write('x'))");
  for (const char* name : {"s: ü", "s: ü/", "s: ü/p*", "gap", "two/p*.tif"})
    EXPECT_EQ(ramp_in(name), "uint16 (z 12, y 3, x 5)") << name;
  EXPECT_EQ(warnings_of("s: ü"), "");
  EXPECT_EQ(warnings_of("gap"), "the numbering has a gap between p6.tif and p8.tif");
  EXPECT_THAT(problem_with("odd"),
              HasSubstr("p0.tif: it is uint16 (y 3, x 4), unlike the 11 frames"));
  EXPECT_THAT(problem_with("two"), HasSubstr("two/rock*.tif' (12 files)"));
  EXPECT_THAT(problem_with("two/q*"), HasSubstr("no image matches"));
}

TEST_F(Reading, StacksThatAreEasyToMisread) {
  py(R"(import tifffile as t, h5py
a = ramp((5, 3, 4), 'u2')
names = {'signed': ['p_-10', 'p_-5', 'p_0', 'p_5', 'p_10'], 'decimal': ['p0.0', 'p0.25', 'p0.5', 'p0.75', 'p1.0'],
         'counted': ['1.1', '1.2', '1.3', '1.10', '1.11'], 'paired': ['1_0deg', '2_7deg', '3_9deg', '5_11deg', '6_20deg']}
for folder, stems in names.items():
    os.mkdir(folder)
    for stem, frame in zip(stems, a): t.imwrite(f'{folder}/{stem}.tif', frame)
os.mkdir('set')
planes = ''.join(f'<TiffData FirstZ="{i}" PlaneCount="1"><UUID FileName="z{i}.ome.tif">u{i}</UUID></TiffData>' for i in range(5))
for i, frame in enumerate(a):
    t.imwrite(f'set/z{i}.ome.tif', frame, metadata=None, ome=False, description='<OME><Image><Pixels DimensionOrder="XYZCT" '
              f'Type="uint16" SizeX="4" SizeY="3" SizeZ="5" SizeC="1" SizeT="1">{planes}</Pixels></Image></OME>')
t.imwrite('short.tif', a, truncate=True, photometric='minisblack')
t.imwrite('deep.tif', a, volumetric=True, photometric='minisblack')
t.imwrite('zc.tif', ramp((5, 2, 3, 4)), imagej=True, metadata={'axes': 'ZCYX', 'unit': 'nm', 'zunit': 'um', 'spacing': 3})
with h5py.File('a.h5', 'w') as f:
    f.create_dataset('part', a.shape, 'u2', chunks=(1, 3, 4))[0] = 1
    layout = h5py.VirtualLayout(a.shape, 'u2')
    layout[:] = h5py.VirtualSource(f['part'])
    f.create_virtual_dataset('view', layout)
    f['records'] = np.zeros(3, 'f4,i2'))");
  for (const char* name : {"signed", "decimal", "counted", "paired", "set", "short.tif"})
    EXPECT_EQ(ramp_in(name), "uint16 (z 5, y 3, x 4)") << name;
  EXPECT_EQ(warnings_of("signed") + warnings_of("decimal"), "");
  EXPECT_THAT(warnings_of("paired"), HasSubstr("a gap between 3_9deg.tif"));
  EXPECT_THAT(problem_with("deep.tif"), HasSubstr("ImageDepth"));
  EXPECT_THAT(warnings_of("a.h5:view"), HasSubstr("only 1 of its 5 chunks"));
  EXPECT_THAT(problem_with("a.h5:records"), HasSubstr("it holds text, records"));
  EXPECT_EQ(sh("lockstep convert zc.tif zc.nii && lockstep convert zc.tif slices/").status, 0);
  const ArraySpec volume = load(folder_ / "zc.nii").spec();
  EXPECT_EQ(describe(volume), "float32 (c 2, t 1, z 5, y 3, x 4)");
  EXPECT_NEAR(volume.axes[2].spacing, 0.003, 1e-9);
  EXPECT_EQ(ramp_in("slices"), "float32 (z 5, c 2, y 3, x 4)");
}

TEST_F(Reading, ADamagedSliceIsNotLeftOutOfItsSeries) {
  if (!have_data()) return;
  const std::string whole = read_text(data_file("formats/CT_small.dcm"));
  std::ignore = folder_.write("IM1", whole);
  for (const std::size_t size : {0, 100, 3212}) {
    std::ignore = folder_.write("IM2", whole.substr(0, size));
    EXPECT_THAT(problem_with(""), testing::AllOf(HasSubstr("IM2"), HasSubstr("cut short"))) << size;
  }
}

TEST_F(Reading, Hdf5) {
  py(R"(import h5py
a = ramp((4, 5, 6))
with h5py.File('b.h5', 'w') as f: f['g/a'] = a
with h5py.File('a.h5', 'w', userblock_size=512) as f:
    f['plain'], f['half'], f['big'], f['mask'] = a, a.astype('f2'), a.astype('>i2'), np.array([False, True])
    for codec in ['gzip', 'lzf', None]: f.create_dataset(f'z{codec}', data=a, chunks=(1, 2, 6), compression=codec, shuffle=bool(codec))
    f['far'], f['gone'], f['loop'] = h5py.ExternalLink('b.h5', 'g'), h5py.ExternalLink('c.h5', '/x'), h5py.SoftLink('/')
    for name, file in [('view', 'b.h5'), ('blind', 'c.h5')]:
        layout = h5py.VirtualLayout(a.shape, 'f4')
        layout[:] = h5py.VirtualSource(file, 'g/a', a.shape)
        f.create_virtual_dataset(name, layout)
    f.create_dataset('unwritten', (10**6, 10**6), 'f4', chunks=(10, 10))
    f.create_dataset('unfinished', a.shape, 'f4', chunks=(1, 5, 6))[:3] = a[:3]
    f.create_dataset('blosc', a.shape, 'f4', chunks=a.shape, compression=32001, allow_unknown_filter=True).id.write_direct_chunk((0, 0, 0), b'x'))");
  for (const std::string name :
       {"plain", "/half", "zgzip", "zlzf", "zNone", "far/a", "view", "loop/plain"})
    EXPECT_EQ(ramp_in("a.h5:" + name), "float32 (z 4, y 5, x 6)") << name;
  EXPECT_EQ(ramp_in("a.h5:big"), "int16 (z 4, y 5, x 6)");
  EXPECT_EQ(ramp_in("a.h5:mask"), "uint8 (x 2)");
  EXPECT_THAT(problem_with("a.h5"), HasSubstr("far/a (4x5x6)"));
  EXPECT_THAT(problem_with("a.h5:gone"), HasSubstr("it links to /x in c.h5, which is missing"));
  EXPECT_THAT(problem_with("a.h5:blind"), HasSubstr("source c.h5 is missing"));
  EXPECT_THAT(problem_with("a.h5:unwritten"), HasSubstr("no data was ever written"));
  EXPECT_THAT(problem_with("a.h5:blosc"), HasSubstr("the HDF5 filter 32001 (Blosc)"));
  EXPECT_THAT(warnings_of("a.h5:unfinished"), HasSubstr("only 3 of its 4 chunks"));
}

TEST_F(Reading, NumpyAndMatlab) {
  py(R"(import scipy.io, scipy.sparse
a = ramp((4, 5, 6))
np.save('half.npy', np.asfortranarray(a.astype('>f2')))
np.savez_compressed('a.npz', a=a, note='text', c=a.astype('c16') * 1j)
for name, packed in [('a.mat', False), ('z.mat', True)]:
    scipy.io.savemat(name, {'a': a, 'c': a * 1j, 's': {'t': {'u': a.astype('i2')}, 'note': 'x'}, 'cell': np.array([1, a[0]], object),
                            'sparse': scipy.sparse.csc_matrix(a[0] * 1j)}, do_compression=packed))");
  EXPECT_EQ(ramp_in("half.npy"), "float32 (z 4, y 5, x 6)");
  EXPECT_EQ(ramp_in("a.npz:a"), "float32 (z 4, y 5, x 6)");
  EXPECT_EQ(ramp_in("a.npz:c"), "complex128 (z 4, y 5, x 6)");
  for (const std::string file : {"a.mat", "z.mat"}) {
    EXPECT_EQ(ramp_in(file + ":a"), "float32 (z 4, y 5, x 6)");
    EXPECT_EQ(ramp_in(file + ":c"), "complex64 (z 4, y 5, x 6)");
    EXPECT_EQ(ramp_in(file + ":s.t.u"), "int16 (z 4, y 5, x 6)");
    EXPECT_EQ(ramp_in(file + ":cell{2}"), "float32 (y 5, x 6)");
    EXPECT_EQ(ramp_in(file + ":sparse"), "complex128 (y 5, x 6)");
    EXPECT_THAT(problem_with(file + ":s.t.v"), HasSubstr("did you mean 's.t.u'?"));
  }
}

TEST_F(Reading, MedicalImagesAreScaledAndInOrder) {
  py(R"(import nibabel, pydicom
image = nibabel.Nifti1Image((2 * ramp((4, 5, 6), 'i2') + 6).T, np.diag([0.5, 1, 2, 1]))
image.header.set_slope_inter(0.5, -3)
image.to_filename('a.nii.gz')
for folder, slices in [('series', range(6)), ('gap', [0, 1, 2, 4, 5])]:
    os.mkdir(folder)
    for z in slices:
        d = pydicom.Dataset()
        d.SOPClassUID, d.SOPInstanceUID, d.SeriesInstanceUID = pydicom.uid.CTImageStorage, f'1.2.{z}', '1.2'
        d.Rows, d.Columns, d.SamplesPerPixel, d.PhotometricInterpretation = 3, 4, 1, 'MONOCHROME2'
        d.BitsAllocated, d.BitsStored, d.HighBit, d.PixelRepresentation = 16, 12, 11, 1
        d.RescaleSlope, d.RescaleIntercept, d.PixelSpacing, d.InstanceNumber = 0.5, 12 * z + 5, [0.25, 0.5], 9 - z
        d.ImageOrientationPatient, d.ImagePositionPatient = [0, 1, 0, 0, 0, 1], [2.5 * z - 7, 1, 1]
        d.PixelData = ((2 * ramp((3, 4), 'i2') - 10) & 0xfff).tobytes()
        d.file_meta = pydicom.dataset.FileMetaDataset()
        d.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
        d.is_little_endian = d.is_implicit_VR = True
        d.save_as(f'{folder}/IM{z * 5 % 7}', write_like_original=False))");
  EXPECT_EQ(ramp_in("a.nii.gz"), "float32 (z 4, y 5, x 6)");
  EXPECT_EQ(ramp_in("series"), "float32 (z 6, y 3, x 4)");
  EXPECT_THAT(describe_attributes(load(folder_ / "series").spec()),
              testing::Contains(Names{"spacing", "z 2.5 mm, y 0.25 mm, x 0.5 mm"}));
  EXPECT_THAT(describe_attributes(load(folder_ / "a.nii.gz").spec()),
              testing::Contains(Names{"spacing", "z 2 mm, y 1 mm, x 0.5 mm"}));
  EXPECT_THAT(warnings_of("gap"), HasSubstr("not evenly spaced"));
}

TEST_F(Reading, PicturesAndRawNumbers) {
  py(R"(from PIL import Image
Image.fromarray(ramp((30, 50), 'u2')).save('a.png')
Image.fromarray(ramp((5, 7, 3), 'u1')).save('rgb.png')
Image.fromarray(ramp((16, 16), 'u1')).save('a.jpg')
np.save('jpeg.npy', Image.open('a.jpg'))
open('a.bin', 'wb').write(b'head' + ramp((3, 5), '>u2').tobytes()))");
  EXPECT_EQ(ramp_in("a.png"), "uint16 (y 30, x 50)");
  EXPECT_EQ(ramp_in("rgb.png"), "uint8 (y 5, x 7, sample 3)");
  EXPECT_TRUE(same_bits(load(folder_ / "a.jpg"), load(folder_ / "jpeg.npy")));
  EXPECT_EQ(ramp_in("a.bin:uint16,3x5,offset=4,big"), "uint16 (y 3, x 5)");
  EXPECT_THAT(problem_with("a.bin"), HasSubstr("needs its type and shape"));
  EXPECT_THAT(problem_with("a.bin:uint16,4x5"), HasSubstr("takes 40 bytes, and 34 are there"));
  const std::string pipeline =
      folder_.write("p.toml",
                    "format = 1\ninputs.a = { path = 'a.bin', type = 'uint16', shape = [3, 5], "
                    "offset = 4, big_endian = true }\n"
                    "inputs.b = 'rgb.png'\n[[stage]]\nkind = 'median'");
  const Sources sources =
      io::open_inputs(parse_pipeline(pipeline_text(read_pipeline(pipeline)), "again.toml"));
  EXPECT_EQ(sources.at("a").read({}).at(14), 14);
  EXPECT_EQ(describe(sources.at("b").spec), "uint8 (sample 3, y 5, x 7)");
}

TEST_F(Reading, MatrixMarketMirrorsSymmetricMatrices) {
  const auto values = [&](const std::string& text) {
    return values_of(load(folder_.write("a.mtx", "%%MatrixMarket matrix " + text)));
  };
  EXPECT_THAT(values("coordinate pattern symmetric\r\n% note\r\n2 2 2\r\n1 1\r\n\r\n2 1\r\n"),
              ElementsAre(1, 1, 1, 0));
  EXPECT_THAT(values("coordinate complex hermitian\n2 2 1\n2 1 1 2\n"),
              ElementsAre(0, 0, 1, -2, 1, 2, 0, 0));
  EXPECT_THAT(values("coordinate integer general\n1 2 2\n1 2 3\n1 2 4\n"), ElementsAre(0, 7));
  EXPECT_THAT(values("array real skew-symmetric\n3 3\n1\n2\n+3D0\n"),
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
  EXPECT_THAT(values("array real symmetric\n2 2\n1\n2\n3\n"), ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(refusal([&] { values("coordinate real general\n2 2 1\n3 1 1\n"); }),
              HasSubstr("line 3: '3' is not an integer from 1 to 2"));
}

TEST_F(Reading, TablesAsPeopleSaveThem) {
  for (const char* text :
       {"0.5,1\n2,-3.25\n", "\uFEFF0.5,1\r\n2,-3.25", "0.5 1\r2   -3.25\r", "0,5;1\n;\n\n2;-3,25\n",
        "0,5\t1\n2\t-3,25\n", "Scan 12, 2024\n\na,b\n0.5,1\n,\n2,-3.25\n",
        "# a b\n0.5, 1,\n2, −3.25,\n", "sep=;\n\"a;\";b\n\"0,5\";\"1\"\n2;-3,25\n",
        ",0,1\n0,0.5,1\n1,2,-3.25\n", "name,a,b\nx1,0.5,1\nx2,2,-3.25\n",
        "\"0,5\",1\n2,\"-3,25\"\n", "0,5 1\n2 -3,25\n"}) {
    const Array table = load(folder_.write("a.csv", text));
    EXPECT_THAT(values_of(table), ElementsAre(0.5, 1, 2, -3.25)) << text;
    EXPECT_EQ(table.spec().shape(), (Shape{2, 2})) << text;
  }
  for (const char* text : {"0\n0,5\n1\n", "Angles of scan 7\nangle (deg)\n0\n0.5\n1\n", "0, 0.5, 1",
                           "0,00\n0,50\n1,00\n", "0°\n0.5°\n1°"})
    EXPECT_THAT(values_of(load(folder_.write("a.txt", text))), ElementsAre(0, 0.5, 1)) << text;
  for (const char* text : {",0\n0,0\n1,0.5\n2,1\n", "Angle,Note\n0,start\n0.5,\n1,\n"})
    EXPECT_THAT(values_of(load(folder_.write("a.csv", text))), ElementsAre(0, 0.5, 1)) << text;
  EXPECT_EQ(load(folder_.write("a.csv", "index,angle\n,deg\n0,0.25\n1,15.25\n") + ":angle")
                .spec()
                .attributes[attribute::unit],
            "degrees");
  EXPECT_EQ(load(folder_.write("a.csv", "1.5,2\n#DIV/0!,3\n4.5,6\n")).spec().shape(),
            (Shape{3, 2}));
  std::ignore = folder_.write("a.csv", "angle\nabout 0.25\n15.25\n30.25\n");
  EXPECT_THAT(warnings_of("a.csv"), HasSubstr("'about 0.25' is taken as a heading"));
  const std::string log =
      folder_.write("log.csv", "file,theta_rad,gain\na.tif,0.1,\nb.tif,0.2,NA\n");
  EXPECT_EQ(load(log + ":theta_rad").spec().attributes[attribute::unit], "radians");
  EXPECT_THAT(values_of(load(log + ":2")), ElementsAre(0.1, 0.2));
  EXPECT_EQ(count_not_finite(load(log)), 2);
}

TEST_F(Reading, ADoubtfulTableGetsAMessage) {
  for (const auto& [text, cause] : {std::pair("1,2,3\n4,5\n6,7,8\n", "line 2: it has 2 cells"),
                                    {"1.5,2\n3,4\n5,x\n6,7\n", "line 3: 'x' is not a number"},
                                    {"1.5,2x,3\n3,4,5\n6,7,8\n", "line 1: '2x' is not a number"},
                                    {"1.234;2,5\n", "one decimal mark"},
                                    {"1,250\t2\n", "decimals or thousands"},
                                    {"\xFF\xFE"
                                     "1",
                                     "UTF-16"},
                                    {"a,b\n", "no numbers"}}) {
    EXPECT_THAT(refusal([&, &bytes = text] { load(folder_.write("a.csv", bytes)); }),
                HasSubstr(cause));
  }
  std::ignore = folder_.write("a.csv", "1,5\n2,5\n");
  EXPECT_THAT(warnings_of("a.csv"), HasSubstr("decimal comma"));
}

}  // namespace
}  // namespace lockstep::test
