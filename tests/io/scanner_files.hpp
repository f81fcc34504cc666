#pragma once

// Python that simulates a scan in the laboratory's own frame, and saves it as scanners do.
namespace lockstep::test {

/// Four balls of different attenuation are a chiral object. The frame is right-handed, with the
/// beam along +y and +z up. `views` are as seen from the source, with the top row first, and the
/// sample turns clockwise from above. `check` fits the balls' centres in a volume by a rotation.
inline constexpr const char* simulated_balls = R"(import json, tifffile
from scipy import ndimage
from scipy.spatial.transform import Rotation
balls = np.array([[-4.5, -2, -2.5], [4, -3, -1.5], [0.5, 4.5, -2], [0, -1, 3.5]]); mu = np.array([.05, .07, .09, .11])
S, D, P, ROWS, COLUMNS, RADIUS = 60, 120, 0.8, 40, 56, 2
def views(degrees, panel=(0, 0), offset=0, axis=(0, 0, 1), shifts=None):
    out = []
    for i, angle in enumerate(degrees):
        right, up = np.add(panel, 0 if shifts is None else shifts[i])
        row, column = np.indices((ROWS, COLUMNS))
        ray = np.stack([(column - (COLUMNS - 1) / 2) * P + right, 0 * row + D, ((ROWS - 1) / 2 - row) * P + up], -1)
        ray /= np.linalg.norm(ray, axis=-1, keepdims=True)
        at = Rotation.from_rotvec(-np.radians(angle) * np.array(axis)).apply(balls) + [offset, S, 0]
        out.append(np.exp(-2 * np.sqrt(np.maximum(RADIUS**2 - (at**2).sum(1) + (ray @ at.T)**2, 0)) @ mu))
    return np.array(out)
def tiffs(pattern, frames, first):
    os.makedirs(os.path.dirname(pattern), exist_ok=True)
    for i, frame in enumerate(frames): tifffile.imwrite(pattern % (first + i), np.round(frame).astype('u2'))
def settings(name, sections):
    open(name, 'w', newline='\r\n').write(''.join(f'[{s}]\n' + ''.join(f'{k}={v}\n' for k, v in keys.items()) for s, keys in sections.items()))
def nikon(frames, step, ctpro={}, **more):
    tiffs('n/a b_%04d.tif', 50000 * frames[:, :, ::-1], 1)
    settings('n/a b.xtekct', {'XTekCT': dict(Name='a b', InputSeparator='_', SrcToObject=S, SrcToDetector=D, DetectorPixelsX=COLUMNS, DetectorPixelsY=ROWS,
        DetectorPixelSizeX=P, DetectorPixelSizeY=P, WhiteLevel=50000, Projections=len(frames), InitialAngle=20, AngularStep=step) | more, 'CTPro': ctpro})
def bruker(frames, step, more={}, prefix='s_', level=57000):
    tiffs(f'b/{prefix}%08d.tif', level * frames[:, :, ::-1], 0)
    settings(f'b/{prefix}.log', {'System': {'Scanner': 'SkyScan'}, 'Acquisition': {'Filename Prefix': prefix, 'Number Of Files': len(frames), 'Number of Rows': ROWS,
        'Number of Columns': COLUMNS, 'Object to Source (mm)': S, 'Camera to Source (mm)': D, 'Image Pixel Size (um)': 1000 * P * S / D,
        'Rotation Step (deg)': step, 'Rotation Direction': 'CC', 'Reference Intensity': level} | more})
def reconstruct(scan, *more, by='ct-cone'):
    global said; said = ok('run', by, '--input', 'scan=' + scan, '--backend', 'cpu', '-o', 'v.npy', *more); return np.load('v.npy')
def as_stated(scan, *more):
    open('p.toml', 'w').write('format = 1\ninputs.scan = "sample:ct-cone"\n' + ''.join(f'[[stage]]\nkind = "{kind}"\n' for kind in ['line_integrals', 'fdk_filter', 'fdk_backproject']))
    return reconstruct(scan, *more, by='p.toml')
def check(volume, voxel=P * S / D):
    labels, count = ndimage.label(volume > 0.025); assert count == 4, count
    found = np.array([ndimage.center_of_mass(volume, ndimage.binary_dilation(labels == i + 1, iterations=2), 1)[::-1] for i in range(4)]) * voxel
    points = np.stack(np.indices(volume.shape)[::-1], -1) * voxel
    values = np.array([volume[np.linalg.norm(points - at, axis=-1) < 1].mean() for at in found])
    found = found[np.argsort(values)]
    assert np.abs(np.sort(values) / mu - 1).max() < 0.03, values
    turn, misfit = Rotation.align_vectors(found - found.mean(0), balls - balls.mean(0))
    assert misfit < 0.25 * voxel, misfit
    truth = sum(m * np.clip(0.5 + (RADIUS - np.linalg.norm(points - at, axis=-1)) / voxel, 0, 1) for m, at in zip(mu, found))
    near = ndimage.binary_dilation(truth > 0, iterations=2)
    error = np.linalg.norm((volume - truth)[near]) / np.linalg.norm(truth); assert error < 0.125, error
)";

/// `compound` writes streams as [MS-CFB] says, with their sectors shuffled and `gap` free ones
/// first.
inline constexpr const char* compound_writer = R"(import struct
def compound(name, streams, size=512, gap=0):
    END, FREE, each = 0xFFFFFFFE, 0xFFFFFFFF, size // 4
    cut = lambda data, unit: [data[i:i + unit].ljust(unit, b'\0') for i in range(0, len(data), unit)]
    streams = {path: np.asarray(data).tobytes() for path, data in streams.items()}
    numbers = iter(gap + np.random.default_rng(1).permutation(sum(len(data) // size + 1 for data in streams.values()) + 9 + len(streams) // 2))
    sectors, links, mini, mini_links = {}, {}, [], []
    def store(data):
        first = END
        for part in cut(data, size)[::-1]:
            at = int(next(numbers)); sectors[at], links[at], first = part, first, at
        return first
    entries = {'': ['Root Entry', 5, FREE, FREE, END, 0]}
    for path, data in streams.items():
        for own in '/'.join(path.split('/')[:1]), '/'.join(path.split('/')[:2]), path:
            if own in entries: continue
            parent = entries[own.rpartition('/')[0]]
            entries[own] = [own.split('/')[-1], 1, parent[3], FREE, 0, 0]; parent[3] = len(entries) - 1
        small = len(data) < 4096
        entries[path][1], entries[path][4:] = 2, [len(mini) if small else store(data), len(data)]
        if small: mini += cut(data, 64); mini_links += [*range(len(mini_links) + 1, len(mini)), END]
    entries[''][4:] = store(b''.join(mini)), 64 * len(mini)
    table = np.array(mini_links + [FREE] * (-len(mini_links) % each), '<u4').tobytes(); mini_start = store(table)
    directory = store(b''.join(struct.pack('<64sHBBIII36xIQ', own.encode('utf-16le'), 2 * len(own) + 2, kind, 1, FREE, right, child, start, length)
                               for own, kind, right, child, start, length in entries.values()))
    top = max(sectors) + 1; count = top // (each - 2) + 2; lists = max(0, -((109 - count) // (each - 1)))
    fat = np.full(count * each, FREE, '<u4'); fat[list(links)] = list(links.values())
    fat[top:top + count], fat[top + count:top + count + lists] = 0xFFFFFFFD, 0xFFFFFFFC
    places = [*range(top, top + count)] + [FREE] * (109 + each)
    sectors[top] = fat.tobytes() + b''.join(struct.pack(f'<{each}I', *places[109 + i * (each - 1):][:each - 1], top + count + i + 1 if i + 1 < lists else END) for i in range(lists))
    with open(name, 'wb') as file:
        file.write(struct.pack('<Q16x5H6x9I109I', 0xE11AB1A1E011CFD0, 62, 3 + size // 4096, 0xFFFE, size.bit_length() - 1, 6, 0, count, directory, 0, 4096,
                               mini_start, len(table) // size, top + count if lists else END, lists, *places[:109]))
        for at, data in sectors.items(): file.seek((at + 1) * size); file.write(data)
def zeiss(name, images, more={}, **layout):
    streams = {f'ImageData{i // 100 + 1}/Image{i + 1}': image for i, image in enumerate(images)}
    streams |= {'ImageInfo/' + key: np.int32(value) for key, value in zip(['NoOfImages', 'ImageHeight', 'ImageWidth', 'DataType'], [*images.shape, 5 if images.dtype == 'u2' else 10])}
    compound(name, streams | more, **layout)
)";

}  // namespace lockstep::test
