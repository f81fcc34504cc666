// Scans as beamlines store them.

#include <nlohmann/json.hpp>

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

class Scans : public InFolder {
 protected:
  Outcome reconstruct(const Names& inputs, const Names& settings = {}) {
    return cli(with_option(
        with_option({"run", ct_plain, "--backend", "cpu", "-o", folder_ / "r.npy", "--json", "-"},
                    "--input", inputs),
        "--set", settings));
  }

  Array volume_from(const Names& inputs) {
    const Outcome outcome = reconstruct(inputs, {"recon.size=99"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return load(folder_ / "r.npy");
  }
};

TEST_F(Scans, TheToothIsTheSameInEveryLayout) {
  if (!have_data()) return;
  std::filesystem::copy_file(data_file("ct/tooth.h5"), folder_ / "tooth.h5");
  py(R"(import h5py, tifffile
e = h5py.File('tooth.h5')['exchange']
views, flats, darks, theta = (e[name][()] for name in ['data', 'data_white', 'data_dark', 'theta'])
with h5py.File('a.nx', 'w') as f:
    detector = f.create_group('my scan/instrument/detector')
    detector['data'] = np.concatenate([darks, flats, views[:90], 0 * views[:1], views[90:], views[:1]])
    keys = [2] * 10 + [1] * 10 + [0] * 90 + [3] + [0] * 91
    detector['image_key'], detector['image_key_control'] = keys + [0], keys + [-1]
    f['my scan/sample/rotation_angle'] = np.radians(np.r_[[0] * 20, theta[:90], 0, theta[90:], 0])
    f['my scan/sample/rotation_angle'].attrs['units'] = 'rad'
    f['my scan/data/data'], f['my scan/data/image_key'] = detector['data'], detector['image_key']
with h5py.File('master.h5', 'w') as f: f['entry1'] = f['entry2'] = h5py.ExternalLink('a.nx', 'my scan')
os.mkdir('tiffs')
for name, frames in [('view', views), ('flat', flats), ('dark', darks)]:
    for i, frame in enumerate(frames): tifffile.imwrite(f'tiffs/{name}_{i}.tif', frame)
open('angles.csv', 'w').write('Winkel\r\n' + ''.join(f'{a!r}\r\n'.replace('.', ',') for a in theta.tolist())))");
  const Array expected = volume_from({"scan=" + folder_ / "tooth.h5"});
  ASSERT_EQ(sh("lockstep convert a.nx again.h5").status, 0);
  for (const char* name :
       {"a.nx", "a.nx:my scan/instrument/detector/data", "master.h5:entry2", "again.h5"})
    EXPECT_LT(relative_error_within(volume_from({"scan=" + folder_ / name}), expected, 49), 1e-6)
        << name;
  EXPECT_TRUE(same_bits(
      expected,
      volume_from({"scan=" + folder_ / "tiffs/view*", "flats=" + folder_ / "tiffs/flat*",
                   "darks=" + folder_ / "tiffs/dark*", "angles=" + folder_ / "angles.csv"})));
  EXPECT_THAT(problem_with("master.h5"), HasSubstr("entry2/instrument/detector/data"));
}

TEST_F(Scans, DiadHasItsCounts) {
  if (!have_data()) return;
  const std::string file = data_file("ct/diad_k11_nexus/k11-18014.nxs");
  for (const std::string& location : {file, file + ":entry/imaging/data"}) {
    const Sources sources =
        io::open_inputs(with_overrides(read_pipeline(ct_plain), {.inputs = {"scan=" + location}}));
    EXPECT_EQ(describe(sources.at("scan").read({}).spec()),
              "uint16 (angle 3001, row 22, column 26)");
    EXPECT_EQ(sources.at("scan").spec.attributes[attribute::angles].size(), 3001);
    for (const char* part : {"scan.flats", "scan.darks"})
      EXPECT_EQ(sources.at(part).spec.extent(0), 100);
  }
  const auto described = nlohmann::json::parse(cli({"info", "--json", file}).out);
  EXPECT_EQ(described["main"], "scan");
  EXPECT_EQ(described["arrays"].back()["role"], "angles");
  EXPECT_NEAR(described["arrays"].back()["angles_radians"][0], 1.5707, 1e-3);
}

TEST_F(Scans, ASinogramIsNormalisedByItsOpenBeam) {
  if (!have_data()) return;
  const Outcome outcome = reconstruct({"scan=" + data_file("ct/neutron_360_sinogram.tif")},
                                      {"angles.start=0", "angles.stop=360"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("the open beam is taken as 470"));
  EXPECT_NEAR(nlohmann::json::parse(outcome.out)["stages"][2]["value"], 245, 1);
  EXPECT_THAT(reconstruct({"scan=" + data_file("ct/htc2022_ta_full.mat:CtDataFull.sinogram")},
                          {"angles.start=0", "angles.stop=360"})
                  .err,
              HasSubstr("is taken for line integrals"));
}

TEST_F(Scans, BlankFlatsAndLostDarksAreNotPassedOver) {
  py(R"(import h5py
with h5py.File('a.h5', 'w') as f:
    f['exchange/data'], f['exchange/theta'] = np.ones((9, 2, 7)), np.linspace(0, 180, 9)
    f['exchange/data_white'] = np.ones((4, 2, 7)) * np.array([2, 2, 0, 2])[:, None, None]
    f['exchange/data_dark'] = h5py.ExternalLink('darks.h5', '/data')
np.save('darks.npy', np.zeros((2, 7))))");
  EXPECT_THAT(reconstruct({"scan=" + folder_ / "a.h5"}).err,
              HasSubstr("exchange/data_dark: it links to /data in darks.h5"));
  EXPECT_THAT(reconstruct({"scan=" + folder_ / "a.h5", "darks=" + folder_ / "darks.npy"}).err,
              HasSubstr("in 1 of its 4 flats, first in frame 2"));
}

}  // namespace
}  // namespace lockstep::test
