#pragma once

#include "tests/io/files.hpp"

namespace lockstep::test {

/// A folder whose Python programs can write EDF and FITS files. `edf` and `hdu` give the bytes of
/// one frame or unit, and `put` writes frames in the format of a name, which may hold their number.
class DetectorFiles : public InFolder {
 protected:
  void holds(const std::string& program) {
    InFolder::holds(R"(import tifffile
def edf(a, **keys):
    kind = {'u': 'Unsigned', 'i': 'Signed', 'f': ''}[a.dtype.kind]
    size = ({4: 'FloatValue', 8: 'DoubleValue'} if not kind else {1: 'Byte', 2: 'Short', 4: 'Integer', 8: '64'})[a.itemsize]
    keys = {'ByteOrder': 'HighByteFirst' if a.dtype.byteorder == '>' else 'LowByteFirst', 'DataType': kind + size,
            **{f'Dim_{i + 1}': n for i, n in enumerate(a.shape[::-1])}, 'Size': a.nbytes, **keys}
    return ('{\n' + ''.join(f'{k} = {v} ;\n' for k, v in keys.items())).ljust(1022).encode() + b'}\n' + a.tobytes()
def hdu(a, first=True, **keys):
    if a.dtype.kind == ('i' if a.itemsize == 1 else 'u'):
        keys['BZERO'] = -128 if a.itemsize == 1 else 2 ** (8 * a.itemsize - 1)
        a = (a.astype(object) - keys['BZERO']).astype('u1' if a.itemsize == 1 else f'i{a.itemsize}')
    keys = {**({'SIMPLE': 'T'} if first else {'XTENSION': "'IMAGE   '".ljust(20)}), 'BITPIX': a.itemsize * (-8 if a.dtype.kind == 'f' else 8),
            'NAXIS': a.ndim, **{f'NAXIS{i + 1}': n for i, n in enumerate(a.shape[::-1])}, **({} if first else {'PCOUNT': 0, 'GCOUNT': 1}), **keys}
    head = (''.join(f'{k:8}= {v:>20}'.ljust(80) for k, v in keys.items()) + 'END').ljust(2880).encode()
    data = a.astype(a.dtype.newbyteorder('>')).tobytes()
    return head + data + bytes(-len(data) % 2880)
def write(name, data): open(name, 'wb').write(data.encode() if isinstance(data, str) else data)
def put(name, frames, first=0):
    os.makedirs(os.path.dirname(name) or '.', exist_ok=True)
    for i, a in enumerate(frames, first):
        if name.endswith('.tif'): tifffile.imwrite(name.format(i), a, photometric='minisblack')
        else: write(name.format(i), edf(a) if name.endswith('.edf') else hdu(a))
def same(a, b): assert a.shape == b.shape and np.array_equal(a, b, equal_nan=True), (a, b)
)" + program);
  }
};

}  // namespace lockstep::test
