// Correct kernels that round differently from the built-in stages. The sums take a block a row.

template <class T>
__global__ void backwards(const T* in, T* out, int width) {
  if (threadIdx.x != 0) return;
  T sum = 0;
  for (int x = width - 1; x >= 0; --x) sum += in[blockIdx.x * width + x];
  out[blockIdx.x] = sum;
}

template <class T>
__global__ void compensated(const T* in, T* out, int width) {
  if (threadIdx.x != 0) return;
  T sum = 0;
  T lost = 0;
  for (int x = 0; x < width; ++x) {
    const T term = in[blockIdx.x * width + x] - lost;
    const T next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  out[blockIdx.x] = sum;
}

template <class T>
__global__ void atomic(const T* in, T* out, int width) {
  for (int x = threadIdx.x; x < width; x += blockDim.x)
    atomicAdd(&out[blockIdx.x], in[blockIdx.x * width + x]);
}

template <class T>
__device__ T* thread_sums(const T* in, int width) {
  __shared__ T sums[256];
  T sum = 0;
  for (int x = threadIdx.x; x < width; x += blockDim.x) sum += in[blockIdx.x * width + x];
  sums[threadIdx.x] = sum;
  __syncthreads();
  return sums;
}

template <class T>
__global__ void tree(const T* in, T* out, int width) {
  T* sums = thread_sums(in, width);
  for (int half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

template <class T>
__global__ void strided(const T* in, T* out, int width) {
  const T* sums = thread_sums(in, width);
  for (int i = 0; threadIdx.x == 0 && i < 256; ++i) out[blockIdx.x] += sums[i];
}

template <class T, int ways>
__global__ void product(const T* a, const T* b, T* out, int rows, int depth, int columns) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= rows || j >= columns) return;
  T sums[ways] = {};
  for (int k = depth - 1; k >= 0; --k) sums[k % ways] += a[i * depth + k] * b[k * columns + j];
  for (int way = 1; way < ways; ++way) sums[0] += sums[way];
  out[i * columns + j] = sums[0];
}

// One slice from views spread evenly over half a turn, with plain float32 coordinates. With
// `rounded`, it has the defect of a texture unit: weights of 8 bits.
template <bool rounded>
__global__ void back_project(const float* in, float* out, int views, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= width) return;
  const float middle = (width - 1) / 2.0F;
  float sum = 0;
  for (int view = 0; view < views; ++view) {
    const double turn = static_cast<double>(view) / views;
    const float u = middle + (x - middle) * static_cast<float>(cospi(turn)) -
                    (y - middle) * static_cast<float>(sinpi(turn));
    const int bin = static_cast<int>(floorf(u));
    const float weight = rounded ? rintf(256 * (u - bin)) / 256 : u - bin;
    if (bin >= 0 && bin < width) sum += (1 - weight) * in[view * width + bin];
    if (bin >= -1 && bin < width - 1) sum += weight * in[view * width + bin + 1];
  }
  out[y * width + x] = sum;
}
