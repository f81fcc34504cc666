// An ordinary program with two of the gallery's kernels, for check and capture
// (docs/situations.md). It sums the rows of an image of bytes and, with --race, those of a matrix.

#include <cstdio>
#include <string>
#include <vector>

#include "block_race.cu"
#include "old_architecture.cu"

constexpr int height = 1024;
constexpr int width = 2048;

template <class T>
T* allocate(size_t count) {
  T* made = nullptr;
  cudaMalloc(&made, count * sizeof(T));
  return made;
}

template <class T>
T* pattern() {
  std::vector<T> values(height * width);
  for (unsigned i = 0; i < values.size(); ++i) values[i] = static_cast<T>(i * 2654435761U >> 24U);
  T* made = allocate<T>(values.size());
  cudaMemcpy(made, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return made;
}

template <class T>
void print_total(const T* sums) {
  std::vector<T> values(height);
  cudaMemcpy(values.data(), sums, height * sizeof(T), cudaMemcpyDeviceToHost);
  double total = 0;
  for (const T value : values) total += value;
  std::printf("total %.0f\n", total);
}

int main(int argc, char** argv) {
  int* counts = allocate<int>(height);
  row_sums<8><<<height, 32>>>(pattern<unsigned char>(), counts, width);
  print_total(counts);
  if (argc < 2 || std::string(argv[1]) != "--race") return 0;
  double* partial = allocate<double>(4 * height);
  double* sums = allocate<double>(height);
  row_sums<<<dim3(4, height), block_size>>>(pattern<double>(), partial, sums, width);
  print_total(sums);
}
