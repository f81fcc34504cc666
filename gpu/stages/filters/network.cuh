#pragma once

// Batcher's odd-even merges on keys in registers. The compiler drops the comparisons whose results
// are not used.
namespace lockstep::gpu {

template <class K, int N>
struct KeyRun {
  K at[N > 0 ? N : 1];

  template <int First, int Step, int Count>
  [[nodiscard]] __device__ __forceinline__ KeyRun<K, Count> part() const {
    KeyRun<K, Count> picked{};
    if constexpr (Count > 0) {
#pragma unroll
      for (int i = 0; i < Count; ++i) picked.at[i] = at[First + Step * i];
    }
    return picked;
  }
};

template <class K, int A, int B>
__device__ __forceinline__ KeyRun<K, A + B> merged(const KeyRun<K, A>& a, const KeyRun<K, B>& b) {
  if constexpr (A == 0) {
    return b;
  } else if constexpr (B == 0) {
    return a;
  } else if constexpr (A + B == 2) {
    return {{min(a.at[0], b.at[0]), max(a.at[0], b.at[0])}};
  } else {
    constexpr int evens = (A + 1) / 2 + (B + 1) / 2;
    constexpr int odds = A / 2 + B / 2;
    const auto even =
        merged(a.template part<0, 2, (A + 1) / 2>(), b.template part<0, 2, (B + 1) / 2>());
    const auto odd = merged(a.template part<1, 2, A / 2>(), b.template part<1, 2, B / 2>());
    KeyRun<K, A + B> all{{even.at[0]}};
    all.at[A + B - 1] = evens == odds ? odd.at[odds - 1] : even.at[evens - 1];
#pragma unroll
    for (int i = 0; i < (A + B - 1) / 2; ++i) {
      all.at[2 * i + 1] = min(odd.at[i], even.at[i + 1]);
      all.at[2 * i + 2] = max(odd.at[i], even.at[i + 1]);
    }
    return all;
  }
}

template <class K, int N>
__device__ __forceinline__ KeyRun<K, N> sorted(const KeyRun<K, N>& run) {
  if constexpr (N == 1) {
    return run;
  } else {
    return merged(sorted(run.template part<0, 1, N / 2>()),
                  sorted(run.template part<N / 2, 1, N - N / 2>()));
  }
}

}  // namespace lockstep::gpu
