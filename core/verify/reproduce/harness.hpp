#pragma once

namespace lockstep::reproduce {

/// The part of a reproducer's .cu file that is the same for every kernel. It is C++11, and uses
/// only CUDA and the standard library, so that any toolkit builds it.
constexpr const char* harness = R"cuda(
#include <cuda_runtime.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

namespace repro {

typedef std::vector<unsigned char> Bytes;
const size_t guard = 1 << 16;  // Bytes on either side of each buffer.
int run = 0;
uint32_t poison = 0;  // What this run's unwritten memory holds.

void fail(const std::string& why) {
  std::printf("FAILS on run %d: %s\n", run + 1, why.c_str());
  std::fflush(stdout);
  std::_Exit(1);
}

void need(bool done, const std::string& what) {
  if (done) return;
  std::printf("cannot run: %s\n", what.c_str());
  std::exit(2);
}

void need(cudaError_t status) { need(status == cudaSuccess, cudaGetErrorString(status)); }

// An array: its kind of number, their width, and the bytes. The kinds are NumPy's 'i', 'u' and 'f',
// with 'h' for float16 and 'b' for bfloat16.
struct Array {
  char kind = 0;
  size_t width = 1;
  Bytes bytes;

  long double at(size_t i) const {
    const unsigned char* p = &bytes[i * width];
    if (kind == 'f') return width == 4 ? *(const float*)p : *(const double*)p;
    uint64_t bits = 0;
    std::memcpy(&bits, p, width);
    if (kind == 'b' || kind == 'h') {
      const uint32_t infinite = (bits & 0x7c00) == 0x7c00 ? 0x70000000 : 0;
      const uint32_t word = kind == 'b' ? bits << 16 : (bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | infinite;
      float value;
      std::memcpy(&value, &word, 4);
      return kind == 'b' ? value : std::ldexp(value, 112);
    }
    const int unused = 64 - 8 * (int)width;
    return kind == 'u' ? (long double)bits : (long double)((int64_t)(bits << unused) >> unused);
  }
};

Array load(const char* name) {
  Array array;
  if (!name) return array;
  std::ifstream file(name, std::ios::binary | std::ios::ate);
  need(file.good(), std::string("no ") + name + " in this folder");
  const size_t size = (size_t)file.tellg();
  std::string header;
  std::getline(file.seekg(10), header);
  const char* type = &header[header.find('<') + 1];
  array.kind = type[0] == 'c' ? 'f' : type[0];
  array.width = std::atoi(type + 1) / (type[0] == 'c' ? 2 : 1);
  array.bytes.resize(size - (size_t)file.tellg());
  file.read((char*)array.bytes.data(), array.bytes.size());
  return array;
}

// Stores float32 values in the 16 bits that hold them exactly.
Bytes narrowed(const Array& array, char kind) {
  Bytes bytes(array.bytes.size() / 2);
  for (size_t i = 0; i < bytes.size() / 2; ++i) {
    const float value = std::ldexp((float)array.at(i), kind == 'b' ? 0 : -112);
    uint32_t word;
    std::memcpy(&word, &value, 4);
    word = kind == 'b' ? word >> 16 : (word >> 16 & 0x8000) | (word >> 13 & 0x7fff);
    std::memcpy(&bytes[2 * i], &word, 2);
  }
  return bytes;
}

enum Role { INPUT, OUTPUT, IN_PLACE, SCRATCH };

struct Buffer {
  std::string name;
  Role role;
  bool zero;
  Array now, initial, expected, limit;
  Bytes before;  // The bytes before the run, including the guards.
  unsigned char* data = nullptr;
  double rms;  // What the RMS of each error over its limit may be; 0 for no such test.

  Buffer(const char* name, Role role, char kind, size_t width, size_t count, bool zero,
         const char* initial_file, const char* expected_file, const char* limit_file, double rms)
      : name(name), role(role), zero(zero), initial(load(initial_file)),
        expected(load(expected_file)), limit(load(limit_file)), before(width * count + 2 * guard), rms(rms) {
    if (kind == 'b' || kind == 'h') initial.bytes = narrowed(initial, kind);
    now.kind = kind;
    now.width = width;
    need(cudaMalloc(&data, before.size()));
    data += guard;
  }

  void fill(uint32_t guard_word) {
    const size_t end = before.size() - guard;
    for (size_t i = 0; i < before.size(); ++i) {
      const uint32_t word = i < guard || i >= end ? guard_word : (zero ? 0 : poison);
      before[i] = (unsigned char)(word >> 8 * (i % 4));
    }
    std::copy(initial.bytes.begin(), initial.bytes.end(), before.begin() + guard);
    need(cudaMemcpy(data - guard, before.data(), before.size(), cudaMemcpyHostToDevice));
  }

  void check() {
    Bytes after(before.size());
    need(cudaMemcpy(after.data(), data - guard, after.size(), cudaMemcpyDeviceToHost));
    const size_t end = after.size() - guard;
    if (std::memcmp(&after[0], &before[0], guard)) fail("it wrote before the start of " + name);
    if (std::memcmp(&after[end], &before[end], guard)) fail("it wrote past the end of " + name);
    if (role == INPUT && after != before) fail("it changed its read-only buffer " + name);
    if (role == INPUT || role == SCRATCH) return;
    now.bytes.assign(after.begin() + guard, after.begin() + end);
    if (!expected.kind) expected = now;  // With no reference, every run must agree with the first.
    size_t off = 0;
    double squares = 0;
    char first[200] = "";
    for (size_t i = 0; i < now.bytes.size() / now.width; ++i) {
      const long double got = now.at(i), wanted = expected.at(i);
      if (got == wanted || (got != got && wanted != wanted)) continue;
      if (rms > 0) squares += std::pow(std::fmin(std::fabs(got - wanted) / limit.at(i) / rms, CLIP), 2);
      if (limit.kind && std::fabs(got - wanted) <= limit.at(i)) continue;
      if (off++ == 0) {
        std::snprintf(first, sizeof first, "number %zu is %.17Lg, not %.17Lg", i, got, wanted);
      }
    }
    if (off) fail(name + " has wrong values (" + std::to_string(off) + "); " + first);
    if (squares > now.bytes.size() / now.width) fail(name + " has too large an RMS error");
  }
};

// The bytes of one argument of a kernel.
struct Argument {
  Bytes bytes;

  explicit Argument(size_t size) : bytes(size) {}
  template <class T>
  Argument& put(size_t offset, T value) {
    std::memcpy(&bytes[offset], &value, sizeof value);
    return *this;
  }
};

template <class T>
Argument value(T number) {
  return Argument(sizeof number).put(0, number);
}

// Makes a texture. `extent` is in elements, with 0 for an absent axis, and all 0 for tex1Dfetch.
inline cudaTextureObject_t texture(const Buffer& buffer, int channels, cudaExtent extent,
                                   cudaTextureFilterMode filter, cudaTextureAddressMode address,
                                   bool normalized) {
  const int bits = 8 * (int)buffer.now.width;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc(
      bits, channels == 2 ? bits : 0, 0, 0,
      buffer.now.kind == 'f'   ? cudaChannelFormatKindFloat
      : buffer.now.kind == 'u' ? cudaChannelFormatKindUnsigned
                               : cudaChannelFormatKindSigned);
  cudaResourceDesc resource = {};
  if (extent.width == 0) {
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {buffer.data, format, buffer.before.size() - 2 * guard};
  } else {
    resource.resType = cudaResourceTypeArray;
    need(cudaMalloc3DArray(&resource.res.array.array, &format, extent));
    cudaMemcpy3DParms copy = {};
    copy.extent = {extent.width, extent.height + !extent.height, extent.depth + !extent.depth};
    copy.srcPtr = {buffer.data, extent.width * channels * bits / 8, extent.width, copy.extent.height};
    copy.dstArray = resource.res.array.array;
    copy.kind = cudaMemcpyDeviceToDevice;
    need(cudaMemcpy3D(&copy));
  }
  cudaTextureDesc reading = {};
  reading.addressMode[0] = reading.addressMode[1] = reading.addressMode[2] = address;
  reading.filterMode = filter;
  reading.normalizedCoords = normalized;
  cudaTextureObject_t object = 0;
  need(cudaCreateTextureObject(&object, &resource, &reading, nullptr));
  return object;
}

__global__ void poison_shared_memory(int words, uint32_t word) {
  extern __shared__ volatile uint32_t repro_shared_words[];
  for (int i = threadIdx.x; i < words; i += blockDim.x) repro_shared_words[i] = word;
}

// Starts a kernel through `start`, on poisoned shared memory, and waits for it.
template <class Start>
void launch(const char* name, double timeout, std::vector<Argument> arguments, Start start) {
  int device = 0, most = 0, multiprocessors = 0;
  need(cudaGetDevice(&device));
  need(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  need(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  need(cudaFuncSetAttribute(poison_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  std::vector<void*> pointers;
  for (Argument& argument : arguments) pointers.push_back(argument.bytes.data());
  need(cudaDeviceSynchronize());

  // With a wait between the two, another process could get the GPU and replace the poison.
  poison_shared_memory<<<4 * multiprocessors, 256, most>>>(most / 4, poison);
  cudaError_t status = (cudaError_t)start(pointers.data());
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(timeout);
  while (status == cudaSuccess && (status = cudaStreamQuery(0)) == cudaErrorNotReady) {
    if (std::chrono::steady_clock::now() > deadline) fail(std::string(name) + " does not finish");
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    status = cudaSuccess;
  }
  if (status != cudaSuccess) fail(std::string(name) + ": " + cudaGetErrorString(status));
}

// Fills every buffer afresh before each run, so that no run finds an earlier one's right answers.
template <class Launches>
int repeat(int runs, std::vector<Buffer*> buffers, Launches launches) {
  const uint32_t poisons[] = {POISONS};  // NaN, huge, hugely negative, moderate.
  const uint32_t guards[] = {GUARDS};  // NaN, tiny, huge, hugely negative.
  for (run = 0; run < runs; ++run) {
    poison = poisons[run % 4];
    uint32_t distinct = 0;
    for (Buffer* buffer : buffers) buffer->fill(guards[run % 4] ^ (distinct++ % 15 + 1) * 0x010101);
    launches();
    for (Buffer* buffer : buffers) buffer->check();
  }
  std::printf("passes %d runs\n", runs);
  return 0;
}

}  // namespace repro
)cuda";

}  // namespace lockstep::reproduce
