// Holds the CPU's stages to SciPy and NumPy, which know nothing of our code.

#include "core/stages/filters/border.hpp"
#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

class AgainstSciPy : public InFolder {
 protected:
  /// The expression has the inputs under their ports' names, with `a` for "input".
  void expect(const std::string& kind, const ParameterValues& parameters,
              const std::string& expression, Arrays inputs = {}, std::size_t output = 0) {
    inputs.emplace("input", random_array(image_spec({9, 14, 37}, DType::float64), 1, -1, 2));
    const std::string name = std::to_string(++count_);
    for (const auto& [port, array] : inputs) {
      save(folder_ / fmt::format("{}{}.npy", name, port), array);
      program_ +=
          fmt::format("{} = np.load('{}{}.npy')\n", port == "input" ? "a" : port, name, port);
    }
    save(folder_ / (name + ".npy"), run_stage(*cpu_, kind, inputs, parameters).outputs.at(output));
    program_ +=
        fmt::format("check('{}', np.load('{}.npy'), {})\n", kind + " " + name, name, expression);
  }

  /// Those that differ.
  std::string verdict() {
    return py(R"(from scipy import ndimage as nd, signal, sparse
import scipy.sparse.linalg
from numpy import fft
def check(label, ours, theirs):
    if ours.shape != np.shape(theirs) or not np.allclose(ours, theirs, rtol=1e-9, atol=1e-9): print(label)
ball = (np.indices((5, 5, 5)) - 2.0).__pow__(2).sum(0) <= 4
)" + program_);
  }

  std::string program_;

 private:
  std::unique_ptr<Backend> cpu_ = open_here("cpu64");
  int count_ = 0;
};

constexpr Index three = 3;

TEST_F(AgainstSciPy, FiltersWithEachBorder) {
  for (const std::string_view name : filters::border_names) {
    const std::string border(name);
    const auto with = [&](ParameterValues parameters) {
      parameters["border"] = border;
      return parameters;
    };
    program_ += fmt::format(
        "m = '{0}'; grid = {{'wrap': 'grid-wrap', 'constant': 'grid-constant'}}.get(m, m)\n",
        border);
    expect("gaussian", with({{"sigma", 1.3}, {"sigma_z", 0.7}, {"dimensions", three}}),
           "nd.gaussian_filter(a, (0.7, 1.3, 1.3), mode=m)");
    expect("unsharp", with({{"amount", 2.0}}),
           "3 * a - 2 * nd.gaussian_filter(a, (0, 1, 1), mode=m)");
    expect("median", with({{"dimensions", three}}), "nd.median_filter(a, 3, mode=m)");
    for (const Index size : {3, 5, 9})
      expect("median", with({{"size", size}}),
             fmt::format("nd.median_filter(a, (1, {0}, {0}), mode=m)", size));
    expect("gradient_magnitude", with({{"dimensions", three}}),
           "nd.generic_gradient_magnitude(a, nd.sobel, mode=m)");
    expect("gradient_magnitude", with({}),
           "[nd.generic_gradient_magnitude(one, nd.sobel, mode=m) for one in a]");
    expect("morphology", with({{"op", "close"}, {"size", Index{7}}}),
           "nd.grey_closing(a, (1, 7, 7), mode=m)");
    expect("morphology",
           with({{"op", "erode"}, {"size", Index{5}}, {"shape", "ball"}, {"dimensions", three}}),
           "nd.grey_erosion(a, footprint=ball, mode=m)");
    expect("top_hat", with({{"size", Index{5}}, {"shape", "ball"}}),
           "nd.white_tophat(a, footprint=ball[2:3], mode=m)");
    expect("top_hat", with({{"size", three}, {"objects", "dark"}}),
           "nd.black_tophat(a, (1, 3, 3), mode=m)");
    expect("pad", with({{"width", Index{20}}}),
           "np.pad(a, [(0, 0), (20, 20), (20, 20)], {'reflect': 'symmetric', 'mirror': 'reflect', "
           "'nearest': 'edge'}.get(m, m))");
    expect("affine", with({{"matrix", "1,0.1,0,0.3, 0,0.8,0.3,-4, 0.2,-0.3,1.1,2"}}),
           "nd.affine_transform(a, [[1, 0.1, 0], [0, 0.8, 0.3], [0.2, -0.3, 1.1]], [0.3, -4, 2], "
           "order=1, mode=grid)");
    expect("affine", with({{"degrees", 20.0}}),
           "nd.rotate(a, 20, (1, 2), False, order=1, mode=grid)");
  }
  EXPECT_EQ(verdict(), "");
}

TEST_F(AgainstSciPy, Images) {
  expect("resize", {{"shape", "4x31x20"}},
         "nd.zoom(a, (4 / 9, 31 / 14, 20 / 37), order=1, mode='nearest', grid_mode=True)");
  expect("bin", {{"factor", three}, {"dimensions", three}},
         "a[:, :12, :36].reshape(3, 3, 4, 3, 12, 3).mean((1, 3, 5))");
  expect("bandpass", {{"large", 4.0}},
         "fft.ifftn(nd.fourier_gaussian(fft.fftn(a) - nd.fourier_gaussian(fft.fftn(a), (0, 4, 4)), "
         "(0, 1, 1))).real");
  const Array mask = random_array(image_spec({9, 14, 37}, DType::uint8), 2, 0, 1.3);
  expect("label", {}, "nd.label(a)[0]", {{"input", mask}});
  expect("label", {{"connectivity", "full"}}, "nd.label(a, np.ones((3, 3, 3)))[0]",
         {{"input", random_array(mask.spec(), 2, 0, 1.1)}});
  expect("regions", {{"count", 4.0}, {"table", "pixels"}},
         "np.column_stack([range(5), np.bincount(labels.ravel()), nd.center_of_mass(a * 0 + 1, "
         "labels, range(5))]"
         " + [f(a, labels, range(5)) for f in (nd.mean, nd.minimum, nd.maximum)])",
         {{"labels", random_array(mask.spec(), 3, 0, 5)}});
  program_ += R"(def ssim(a, b):
    mean = lambda v: nd.uniform_filter(v, (1, 7, 7))[:, 3:-3, 3:-3]
    cov = lambda u, v: (mean(u * v) - mean(u) * mean(v)) * 49 / 48
    c1, c2 = (0.01 * np.ptp(b)) ** 2, (0.03 * np.ptp(b)) ** 2
    return np.mean((2 * mean(a) * mean(b) + c1) * (2 * cov(a, b) + c2) / (mean(a) ** 2 + mean(b) ** 2 + c1) / (cov(a, a) + cov(b, b) + c2))
def weighted(a, offsets, weight):
    others = [np.roll(a, (-y, -x), (1, 2)) for y, x in offsets]
    weights = [weight(other, *offset) for other, offset in zip(others, offsets)]
    return np.average(others, 0, weights)
square = [(y, x) for y in range(-3, 4) for x in range(-3, 4)]
)";
  expect("metrics", {}, "ssim(a, truth)",
         {{"truth", random_array(mask.spec().as(DType::float64), 4)}}, 2);
  expect("bilateral", {{"sigma_range", 0.5}, {"border", "wrap"}},
         "weighted(a, square, lambda b, y, x: (y * y + x * x <= 9) * np.exp(-(y * y + x * x) / 8 - "
         "2 * (a - b) ** 2))");
  expect("nonlocal_means", {{"noise", 0.7}, {"window", Index{7}}, {"border", "wrap"}},
         "weighted(a, square, lambda b, y, x: np.exp(-np.maximum(nd.uniform_filter((a - b) ** 2, "
         "(1, 5, 5), mode='wrap') - 0.98, 0) / 0.56 ** 2))");
  EXPECT_EQ(verdict(), "");
}

TEST_F(AgainstSciPy, Deconvolution) {
  const Arrays inputs{
      {"input", random_array(image_spec({6, 11, 13}, DType::float64), 1, 1, 2)},
      {"psf",
       with_values(random_array(image_spec({3, 5, 3}, DType::float64), 2, 0.5, 1), {{22, 3}})}};
  program_ += R"(def lucy(y, psf, blur, back, background):
    psf = psf / psf.sum()
    weight = back(np.ones_like(y), psf)
    x = np.full(weight.shape, y.mean())
    for k in range(4): x = x + x * (back(y / (blur(x, psf) + background), psf) - weight) / np.maximum(weight, 0.1)
    return x
def wiener(y, psf):
    point = np.zeros(y.shape); point[0, 0, 0] = 1
    h, laplacian = fft.fftn(nd.convolve(point, psf / psf.sum(), mode='wrap')), fft.fftn(nd.laplace(point, mode='wrap'))
    return fft.ifftn(fft.fftn(y) * h.conj() / (abs(h) ** 2 + 0.01 * abs(laplacian) ** 2)).real
)";
  expect("richardson_lucy",
         {{"iterations", Index{4}}, {"border", "periodic"}, {"background", 0.25}},
         "lucy(a, psf, lambda x, h: nd.convolve(x, h, mode='wrap'), lambda x, h: nd.correlate(x, "
         "h, mode='wrap'), 0.25)",
         inputs);
  expect("richardson_lucy", {{"iterations", Index{4}}},
         "lucy(a, psf, lambda x, h: signal.convolve(x, h, 'valid'), signal.correlate, 0)[1:-1, "
         "2:-2, 1:-1]",
         inputs);
  expect("wiener", {{"border", "periodic"}}, "wiener(a, psf)", inputs);
  EXPECT_EQ(verdict(), "");
}

TEST_F(AgainstSciPy, MatricesAndSpectra) {
  program_ += "def rebuilt(a, f): u, s, v = np.linalg.svd(a, False); return u * f(s) @ v\n";
  for (const DType type : {DType::float64, DType::complex128}) {
    for (const Shape& shape : {Shape{23, 9}, {9, 23}, {16, 16}}) {
      const Array matrix = random_array(image_spec(shape, type), 5, -1, 1);
      expect("svd", {{"rank", three}}, "rebuilt(a, lambda s: s * (s >= s[2]))",
             {{"input", matrix}});
      expect("randomized_svd", {{"rank", Index{7}}}, "rebuilt(a, lambda s: s * (s >= s[6]))",
             {{"input", matrix}});
      expect("svt", {{"threshold", 0.4}}, "rebuilt(a, lambda s: np.maximum(s - 0.4 * s[0], 0))",
             {{"input", matrix}});
      expect("cgls", {{"damping", 0.5}}, "sparse.linalg.lsqr(a, rhs, 0.5, 0, 0, iter_lim=200)[0]",
             {{"input", matrix}, {"rhs", random_array(image_spec({shape[0]}, type), 6)}});
    }
  }
  expect("svt", {{"frames", "z"}}, "np.linalg.svd(a.reshape(9, -1))[1]", {}, 1);
  expect("centred_fft", {{"dimensions", three}},
         "fft.fftshift(fft.fftn(fft.ifftshift(a), norm='ortho'))");
  expect("centred_fft", {{"direction", "inverse"}},
         "fft.fftshift(fft.ifft2(fft.ifftshift(a), norm='ortho'))");
  EXPECT_EQ(verdict(), "");
}

}  // namespace
}  // namespace lockstep::test
