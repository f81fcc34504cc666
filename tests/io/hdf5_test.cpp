// HDF5 files whose values lie elsewhere, or nowhere, or that another program holds.

#include <gmock/gmock.h>

#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using Hdf5 = InFolder;

const std::string hdf5_writer = R"(import h5py
frames = ramp((6, 4, 5), 'u2') + 1
def plain(name, values, **options):
    with h5py.File(name, 'w') as file: file.create_dataset('data', data=values, **options)
def virtual(name, mappings, shape=frames.shape, type='u2', **options):
    layout = h5py.VirtualLayout(shape, type)
    for place, source in mappings: layout[place] = source
    with h5py.File(name, 'w') as file: file.create_virtual_dataset('data', layout, **options)
def source(name, shape=frames.shape): return h5py.VirtualSource(name, 'data', shape)
)";

TEST_F(Hdf5, VirtualSourcesAreReadAsTheLibraryMapsThem) {
  holds(hdf5_writer + R"(
plain('a.h5', frames, chunks=(1, 2, 5), compression='gzip'); plain('b.h5', (frames + 500).astype('>f4'))
virtual('inner.h5', [(np.s_[0::2], source('a.h5')[3:]), (np.s_[1::2, :, :2], source('b.h5')[:3, :, 3:]), (np.s_[1::2, :, 2:], source('b.h5')[::2, :, ::2])])
virtual('outer.h5', [(np.s_[:], source('inner.h5')[1:4])], (3, 20), 'f8')
for name in 'inner.h5', 'outer.h5':
    expected = h5py.File(name)['data'][()]
    assert expected.all() and np.array_equal(read(name), expected), name
    assert np.array_equal(read(name, '--select', 'x=1:4', '--select', 'y=1:3'), expected[..., 1:3, 1:4]), name
assert 'it is an input' in refused('convert', 'outer.h5', 'b.h5')
os.mkdir('elsewhere'); os.symlink('../outer.h5', 'elsewhere/link.h5')
assert np.array_equal(read('elsewhere/link.h5'), expected)
plain('c.h5', frames[:4]); virtual('short.h5', [(np.s_[:3], source('c.h5')[:3]), (np.s_[3:], source('c.h5')[3:])])
assert 'is that cut short?' in refused('convert', 'short.h5', 'out.npy')
virtual('loop.h5', [(np.s_[:], source('loop.h5'))])
assert 'among its own sources' in refused('convert', 'loop.h5', 'out.npy')
os.remove('b.h5')
assert 'b.h5 is missing' in refused('convert', 'outer.h5', 'out.npy'))");
}

TEST_F(Hdf5, SourcesMayOutnumberTheFilesThatCanBeOpen) {
  holds(hdf5_writer + R"(
import resource
for i in range(100): plain(f'{i}.h5', frames[0] + i)
virtual('all.h5', [(i, source(f'{i}.h5', (4, 5))) for i in range(100)], (100, 4, 5))
resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
assert np.array_equal(read('all.h5')[:, 0, 0], np.arange(1, 101)))");
}

TEST_F(Hdf5, AVirtualDatasetMayGrowWithItsSources) {
  holds(hdf5_writer + R"(
from h5py import h5d, h5p, h5s, h5t
def space(count, block, start=0, stride=1):
    made = h5s.create_simple((0, 4, 5), (h5s.UNLIMITED, 4, 5)); made.select_hyperslab((start, 0, 0), (count, 1, 1), (stride, 1, 1), (block, 4, 5))
    return made
def growing(name, mappings):
    layout = h5p.create(h5p.DATASET_CREATE)
    for to, file, taken in mappings: layout.set_virtual(to, file, b'data', taken)
    with h5py.File(name, 'w') as file: h5d.create(file.id, b'data', h5t.NATIVE_UINT16, h5s.create_simple((0, 4, 5), (h5s.UNLIMITED, 4, 5)), layout)
for i in range(3): plain(f'block{i}.h5', frames[2 * i:2 * i + 2])
growing('numbered.h5', [(space(h5s.UNLIMITED, 2, stride=2), b'block%b.h5', h5s.create_simple((2, 4, 5)))])
for i in range(2): plain(f'half{i}.h5', frames[i:5:2], maxshape=(None, 4, 5))
growing('woven.h5', [(space(h5s.UNLIMITED, 1, i, 2), b'half%d.h5' % i, space(1, h5s.UNLIMITED)) for i in range(2)])
assert np.array_equal(read('numbered.h5'), frames) and np.array_equal(read('woven.h5'), frames[:5])
os.remove('block1.h5')
assert 'block1.h5 is missing' in refused('convert', 'numbered.h5', 'out.npy'))");
}

TEST_F(Hdf5, WhatWasNeverWrittenIsNotReadAsZeros) {
  holds(hdf5_writer + R"(
plain('a.h5', frames)
for fill in None, 0, 7:
    with h5py.File('chunks.h5', 'w') as file: file.create_dataset('data', frames.shape, 'u2', chunks=(2, 4, 5), fillvalue=fill)[:4] = frames[:4]
    virtual('mapped.h5', [(np.s_[:4], source('a.h5')[:4]), (np.s_[2:4], source('a.h5')[2:4])], fillvalue=fill)
    for name in 'chunks.h5', 'mapped.h5':
        if fill: assert (read(name)[4:] == 7).all()
        else: assert 'index 4 of z lacks data' in refused('convert', name, 'out.npy'), (name, fill)
        assert np.array_equal(read(name, '--select', 'z=0:4'), frames[:4]) and (read(name + ':data,fill')[4:] == (fill or 0)).all()
virtual('modules.h5', [(np.s_[:, :, :2], source('a.h5')[:, :, :2]), (np.s_[:, :, 3:], source('a.h5')[:, :, 3:])], fillvalue=0)
assert np.array_equal(read('modules.h5'), frames * (np.arange(5) != 2)))");
}

TEST_F(Hdf5, ExternalStorageMustBeWholeAndIsAnInput) {
  holds(hdf5_writer + R"(
os.mkdir('scan'); os.chdir('scan')
plain('a.h5', frames.astype('>u2'), external=[('one.npy', 16, 100), ('two.bin', 0, h5py.h5f.UNLIMITED)])
os.chdir('..')
assert np.array_equal(read('scan/a.h5'), frames) and np.array_equal(read('scan/a.h5', '--select', 'y=1:3'), frames[:, 1:3])
assert 'it is an input' in refused('convert', 'scan/a.h5', 'scan/one.npy')
os.truncate('scan/two.bin', 50)
assert 'two.bin, which is cut short' in refused('convert', 'scan/a.h5', 'out.npy')
os.remove('scan/two.bin')
assert 'two.bin, which is missing' in refused('convert', 'scan/a.h5', 'out.npy'))");
}

TEST_F(Hdf5, AFileThatAnotherProgramHoldsIsReadOrSaysWhyNot) {
  holds(hdf5_writer + R"(
for name, target in ('link.h5', 'middle.h5'), ('middle.h5', 'a.h5'):
    with h5py.File(name, 'w') as file: file['data'] = h5py.ExternalLink(target, 'data')
plain('a.h5', frames); virtual('mapped.h5', [(np.s_[:], source('a.h5'))])
assert 'it is an input' in refused('convert', 'link.h5', 'middle.h5')
def all_are_read():
    for name in 'a.h5', 'link.h5', 'mapped.h5': assert np.array_equal(read(name), frames), name
with h5py.File('a.h5', 'r+'): all_are_read()
with h5py.File('a.h5', 'w', libver='latest') as file:
    file.create_dataset('data', data=frames, maxshape=(None, 4, 5)); file.flush()
    assert 'it is marked as open for writing' in refused('info', 'a.h5')
    file.swmr_mode = True
    all_are_read()
with open('a.h5', 'r+b') as file: file.seek(8); file.write(b'\x09')
assert 'it needs a newer HDF5' in refused('info', 'a.h5'))");
}

TEST_F(Hdf5, DataExchangeGivesItsStatedLevelsSizesAndAngles) {
  holds(hdf5_writer + R"(
with h5py.File('a.h5', 'w') as file:
    file['exchange/data'], file['exchange/data_dark'] = frames + 200, np.zeros((1, 4, 5), 'u2')
    file.create_dataset('exchange/data_white', (1, 4, 5), 'u2')
    for name, value in dict(dark_fields__dark_field_value=200, flat_fields__flat_field_value=600, rotation__rotation_start=0, rotation__rotation_step=30, rotation__num_angles=6).items():
        file['process/acquisition/' + name.replace('__', '/')] = [value]
    file.create_dataset('measurement/instrument/detector/pixel_size', data=6.5).attrs['units'] = 'microns'
    file['measurement/instrument/detection_system/objective/magnification'] = [10]
stages('a.h5', 'out.npy', 'kind = "flat_field"')
out = described('out.npy')
assert np.allclose(np.load('out.npy'), frames / 400) and np.allclose(out['spacing_mm'][1:], 0.00065) and np.isclose(out['angles_radians'][3], np.pi / 2)
with h5py.File('a.h5', 'r+') as file:
    file['exchange/data_dark'][...] = 100; file['measurement/instrument/detection_system/objective/resolution'] = [1.25]
stages('a.h5', 'out.npy', 'kind = "flat_field"')
assert np.allclose(np.load('out.npy'), (frames + 100) / 500) and described('out.npy')['spacing_mm'][2] == 0.00125)");
}

TEST_F(Hdf5, NxTomoGivesItsFlipsEnergyAndDistance) {
  holds(hdf5_writer + R"(
def scan(turns=(), version=None, **more):
    with h5py.File('a.nx', 'w') as file:
        entry = file.create_group('entry'); detector = entry.create_group('instrument/detector')
        detector.update(data=frames, image_key=[1, 0, 0, 0, 0, 0], **more)
        if version: entry.attrs['version'] = version
        entry.create_dataset('instrument/beam/incident_energy', data=19500).attrs['units'] = 'eV'
        detector.create_dataset('distance', data=[0.05] * 6).attrs['units'] = 'm'
        for axis, angle in turns:
            detector.create_dataset(f'transformations/r{axis}', data=angle).attrs.update(transformation_type='rotation', units='deg', vector=np.eye(3)[axis])
    return 'a.nx'
assert described(scan())['beam'] == {'energy': 19.5, 'distance': 50}
for options, rows, columns in [(dict(turns=[(0, 180), (1, 0)]), -1, 1), (dict(turns=[(1, 180)]), 1, -1), (dict(turns=[(2, 180)]), -1, -1), (dict(x_flipped=True), 1, -1),
                               (dict(turns=[(1, 180), (2, 0)], version=1.3), -1, 1), (dict(turns=[(2, 180)], version=1.3), 1, -1)]:
    upright = frames[:, ::rows, ::columns]
    assert np.array_equal(read(scan(**options), '--select', 'row=0:3', '--select', 'column=1:3'), upright[1:, :3, 1:3]), options
    assert np.array_equal(read('a.nx:flats'), upright[:1]), options
assert 'turns the detector by 90 degrees' in refused('info', scan([(2, 90)])))");
}

TEST_F(Hdf5, MatlabsVersion73IsReadWhoeverWroteIt) {
  holds(hdf5_writer + R"(
with h5py.File('a.mat', 'w', userblock_size=512) as file:
    def put(name, values, kind):
        made = file.create_dataset(name, data=values); made.attrs['MATLAB_class'] = np.string_(kind); return made
    put('s/plain', frames.T, 'uint16'); put('text', np.array([[65]], 'u2'), 'char')
    put('cells', np.array([[put('#refs#/a', np.array([[(1, 2)]], [('real', 'f4'), ('imag', 'f4')]), 'single').ref]], h5py.ref_dtype), 'cell')
    put('none', np.array([0, 3], 'u8'), 'double').attrs['MATLAB_empty'] = 1
with open('a.mat', 'r+b') as file: file.write(b'MATLAB 7.3 MAT-file'.ljust(124) + b'\x00\x02IM')
assert np.array_equal(read('a.mat:s.plain'), frames) and read('a.mat:cells{1}') == 1 + 2j
assert 'from s.plain (6x4x5), cells{1} (1x1)\n' in refused('convert', 'a.mat', 'out.npy'))");
}

}  // namespace
TEST_F(Hdf5, AStatedZeroDoesNotStandForChunksThatWereNeverWritten) {
  holds(R"(import h5py
for name, written in ('modules.h5', 3), ('torn.h5', 2):
    with h5py.File(name, 'w') as file:
        data = file.create_dataset('data', (3, 6, 4), 'u2', chunks=(1, 2, 4), fillvalue=0)
        data[:, :2] = 1; data[:written, 4:] = 2
assert np.array_equal(read('modules.h5:data,fill')[:, :, 0], [[1, 1, 0, 0, 2, 2]] * 3)
assert all('lacks data' in refused('convert', name, 'out.npy') for name in ('modules.h5', 'torn.h5')))");
}

}  // namespace lockstep::test
