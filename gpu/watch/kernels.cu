// The watcher's kernels, which are loaded through the driver. Each is one pass over memory, and
// works with any grid along x. In `scan` and `summarise`, blockIdx.y picks the span.

#include "gpu/watch/kernels.hpp"

namespace lockstep::watch {
namespace {

template <class T>
__device__ T* at(Count address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

__device__ Count first_thread() { return Count{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ Count all_threads() { return Count{gridDim.x} * blockDim.x; }
__device__ Count larger(Count a, Count b) { return a > b ? a : b; }

/// The finaliser of SplitMix64.
__device__ Count mixed(Count x) {
  x = (x ^ x >> 30U) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27U) * 0x94d049bb133111ebULL;
  return x ^ x >> 31U;
}

__device__ void add_to(Count* total, Count value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0U, value, step);
  if (threadIdx.x % 32 == 0 && value != 0) atomicAdd(total, value);
}

__device__ void raise_to(Count* total, Count value) {
  for (int step = 16; step > 0; step /= 2)
    value = larger(value, __shfl_down_sync(~0U, value, step));
  if (threadIdx.x % 32 == 0 && value != 0) atomicMax(total, value);
}

__device__ bool is_pointer(const Clusters& clusters, Count value) {
  if (value < clusters.begin[0] || value >= clusters.end[most_clusters - 1]) return false;
  bool inside = false;
  for (int i = 0; i < most_clusters; ++i)
    inside = inside || (value >= clusters.begin[i] && value < clusters.end[i]);
  return inside;
}

/// Whether values of up to 8 bytes are equal. `shift` is the number of bits by which they lie past
/// the start of a word.
__device__ bool are_equal(Count earlier, Count later, const Refill& refill, unsigned shift = 0) {
  if (refill.from == refill.to || earlier == later) return earlier == later;
  const Count from = (Count{refill.from} << 32U | refill.from) >> shift;
  const Count to = (Count{refill.to} << 32U | refill.to) >> shift;
  const Count other = (earlier ^ from) | (later ^ to);
  for (Count byte = 0xff; byte != 0; byte <<= 8U) {
    if (((earlier ^ later) & byte) != 0 && (other & byte) != 0) return false;
  }
  return true;
}

/// The bits of the word at an address that belong to the span.
__device__ std::uint32_t mask_at(const Span& span, Count address) {
  std::uint32_t mask = 0;
  const Count column = span.pitch == 0 ? 0 : (address + span.pitch - span.address) % span.pitch;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const bool in_row =
        span.pitch == 0 || column + byte < span.width || column + byte >= span.pitch;
    if (address + byte - span.address < span.bytes && in_row) mask |= 0xffU << 8 * byte;
  }
  return mask;
}

struct alignas(16) Chunk {
  std::uint32_t words[4];
};

__device__ bool compares(const Span& span) {
  return span.mark == Span::Mark::changed || span.mark == Span::Mark::changed_and_copied;
}

__device__ Chunk* copy_at(const Span& span, Count address) {
  return at<Chunk>(span.other + (address - span.address));
}

/// Adds the 16 bytes at an address to a thread's totals. If they are `whole`, all belong to the
/// span.
template <bool whole>
__device__ void scan_chunk(const Span& span, const Clusters& clusters, Count address,
                           const Chunk& now, const Chunk& before, Totals& own) {
  using Mark = Span::Mark;
  Chunk* const copy = copy_at(span, address);
  const Count offset = address - span.address;
  const bool pointers[2] = {is_pointer(clusters, now.words[0] | Count{now.words[1]} << 32U),
                            is_pointer(clusters, now.words[2] | Count{now.words[3]} << 32U)};
  // A word's hash is its product with a key of its position, which costs less than the load does.
  Count key = mixed(address - span.anchor + 0x9e3779b97f4a7c15ULL);
  const Count next_key = key >> 29U | key << 35U;
  unsigned marks = 0;
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    key += next_key;
    const std::uint32_t mask = whole ? ~0U : mask_at(span, address + Count{4} * i);
    if (mask == 0) continue;
    const std::uint32_t word = now.words[i] & mask;
    const Count print = (key | 1U) * (word ^ 0x5bd1e995U);
    own.whole_print += print;
    own.nonzero |= word;

    own.pointers += pointers[i / 2];
    if (compares(span) ? are_equal(before.words[i] & mask, word, span.refill)
                       : span.mark == Mark::none || (span.mark == Mark::poisoned && word != poison))
      continue;
    marks |= 1U << i;
    own.marked_print += print;
    own.plain_print += pointers[i / 2] ? 0 : print;
    if (span.mark != Mark::changed_and_copied || whole) continue;
    // A neighbouring span may own the word's other bytes.
    for (unsigned byte = 0; byte < 4; ++byte) {
      if (mask >> 8 * byte & 1U)
        reinterpret_cast<unsigned char*>(copy)[4 * i + byte] = word >> 8 * byte;
    }
  }
  if (marks == 0) return;
  if (span.mark == Mark::changed_and_copied && whole) *copy = now;
  own.marked += __popc(marks);
  const Count first = address + Count{4} * (__ffs(static_cast<int>(marks)) - 1);
  own.not_first = larger(own.not_first, ~(larger(first, span.address) - span.address));
  own.end = larger(own.end, offset + Count{4} * (32 - __clz(static_cast<int>(marks))));
}

/// Each thread has the loads of several chunks in flight, which the memory's full rate needs.
__device__ void scan_span(const Span& span, const Clusters& clusters, Totals& own) {
  constexpr int batch = 4;
  const Count start = span.address / 16 * 16;
  const Count chunks = (span.address + span.bytes - start + 15) / 16;
  const Count inner = span.pitch == 0 && chunks > 2 ? chunks - 2 : 0;
  for (Count i = first_thread(); i < inner; i += batch * all_threads()) {
    Chunk now[batch]{};
    Chunk before[batch]{};
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const Count address = start + 16 * (1 + i + k * all_threads());
      if (i + k * all_threads() >= inner) break;
      now[k] = *at<const Chunk>(address);
      if (compares(span)) before[k] = *copy_at(span, address);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (i + k * all_threads() < inner)
        scan_chunk<true>(span, clusters, start + 16 * (1 + i + k * all_threads()), now[k],
                         before[k], own);
    }
  }
  for (Count i = first_thread(); i < chunks - inner; i += all_threads()) {
    const Count address = start + 16 * (i == 0 ? 0 : i + inner);
    const Chunk now = *at<const Chunk>(address);
    scan_chunk<false>(span, clusters, address, now, compares(span) ? *copy_at(span, address) : now,
                      own);
  }
}

__device__ double value_of(Count bits, Type type) {
  if (type == Type::float64) return __longlong_as_double(static_cast<long long>(bits));
  auto word = static_cast<std::uint32_t>(type == Type::bfloat16 ? bits << 16U : bits);
  if (type != Type::float16) return __uint_as_float(word);
  // With a float32's exponent field, a float16 is 2^112 times too small.
  word = (word & 0x8000U) << 16U | (word & 0x7fffU) << 13U |
         ((word & 0x7c00U) == 0x7c00U ? 0x70000000U : 0);
  return __uint_as_float(word) * 0x1p112;
}

/// The value of a number's lowest bit that is set.
__device__ double last_place(double value) {
  const long long bits = __double_as_longlong(fabs(value));
  return (bits & 0xfffffffffffffLL) == 0 ? fabs(value)
                                         : fabs(value) - __longlong_as_double(bits & (bits - 1));
}

/// A sum whose terms cancel keeps their last place, which tells how large they were. Counts and
/// simple fractions have a coarse one for another reason.
__device__ double size_of_terms(double a, double b, Type type) {
  const double place = a == 0 || b == 0 ? last_place(a + b) : fmin(last_place(a), last_place(b));
  if (!(place < 0x1p-10) || type < Type::float32) return 0;
  return place * (type == Type::float32 ? 0x1p27 : 0x1p56);
}

template <class Bits>
__device__ void contrast_as(const Contrast& task, Deviation& own) {
  for (Count i = first_thread(); i < task.bytes / sizeof(Bits); i += all_threads()) {
    const Bits expected = at<const Bits>(task.expected)[i];
    const Bits actual = at<const Bits>(task.actual)[i];
    const unsigned shift = 8 * ((task.actual + i * sizeof(Bits)) % 4);
    if (are_equal(expected, actual, task.refill, shift)) continue;
    ++own.different;
    own.unordered += mixed(expected) - mixed(actual);
    if (task.type != Type::integer) {
      const double wanted = value_of(expected, task.type);
      const double got = value_of(actual, task.type);
      const double size = fmax(fabs(wanted), fabs(got));
      // A float32 beside a word of poison is NaN as a float64.
      const bool no_numbers = wanted != wanted && got != got;
      own.implausible += no_numbers && task.type == Type::float64;
      if (no_numbers) continue;
      own.implausible += size < 1e-36 || size > 1e36;
      if (fabs(wanted) < 1e150) own.squares += wanted * wanted;
      const double scale =
          fmax(fmax(size, task.typical), task.sums ? size_of_terms(wanted, got, task.type) : 0);
      if (size < 1e300 && fabs(got - wanted) <= task.tolerance * scale) continue;
    }
    ++own.off;
    own.not_first = larger(own.not_first, ~(i * sizeof(Bits)));
    own.end = (i + 1) * sizeof(Bits);
    if (task.twin != 0) at<Bits>(task.twin)[i] = actual;
  }
}

}  // namespace

extern "C" {

/// Adds to each span's totals, which start at zero.
__global__ void __launch_bounds__(256, 2) lockstep_scan(const Spans task, Totals* all) {
  __shared__ Totals block;
  const Span& span = task.spans[blockIdx.y];
  if (Count{blockIdx.x} * blockDim.x > span.bytes / 16 + 1) return;
  if (threadIdx.x == 0) block = {};
  __syncthreads();
  Totals own{};
  scan_span(span, task.clusters, own);
  add_to(&block.marked, own.marked);
  add_to(&block.marked_print, own.marked_print);
  add_to(&block.plain_print, own.plain_print);
  add_to(&block.whole_print, own.whole_print);

  add_to(&block.pointers, own.pointers);
  add_to(&block.nonzero, own.nonzero != 0);
  raise_to(&block.not_first, own.not_first);
  raise_to(&block.end, own.end);
  __syncthreads();
  constexpr unsigned sums = 6;
  for (unsigned i = threadIdx.x; i < sizeof block / sizeof(Count); i += blockDim.x) {
    const Count value = reinterpret_cast<const Count*>(&block)[i];
    Count* total = reinterpret_cast<Count*>(all + blockIdx.y) + i;
    if (value != 0 && i < sums) atomicAdd(total, value);
    if (value != 0 && i >= sums) atomicMax(total, value);
  }
}

/// Moves each span's totals to the host with a sample, and clears them. It takes one block a span.
__global__ void lockstep_summarise(const Spans task, Totals* all, Summary* summaries, int sampled) {
  const Span& span = task.spans[blockIdx.y];
  Totals totals = all[blockIdx.y];
  __syncthreads();
  if (totals.end > span.bytes) totals.end = span.bytes;
  Summary& summary = summaries[blockIdx.y];
  const Count first = span.address + ~totals.not_first;
  const Count bytes = totals.marked == 0 || !sampled ? 0 : span.address + totals.end - first;
  long long stride = 0;
  long long from = 0;
  Count sample_bytes = bytes;
  if (bytes <= sizeof summary.sample) {
    for (Count i = threadIdx.x; i < bytes; i += blockDim.x)
      reinterpret_cast<unsigned char*>(summary.sample)[i] = at<const unsigned char>(first)[i];
  } else {
    for (stride = 16; static_cast<Count>(stride) * sample_words < bytes;) stride *= 2;
    const Count origin = span.anchor / 8 * 8;
    const int shift = __ffsll(stride) - 1;
    from = (static_cast<long long>(first - origin) + stride - 1) >> shift;
    const long long count = (static_cast<long long>(first + bytes - origin) >> shift) - from;
    for (long long i = threadIdx.x; i < count; i += blockDim.x) {
      summary.sample[i] =
          *at<const Count>(origin + (from + i) * stride + mixed(from + i) % stride / 8 * 8);
    }
    sample_bytes = 8 * count;
  }
  if (threadIdx.x != 0) return;
  summary.totals = totals;
  summary.stride = stride;
  summary.from = from;
  summary.sample_bytes = sample_bytes;
  all[blockIdx.y] = {};
}

__global__ void lockstep_list_pointers(Count address, Count bytes, const Clusters clusters,
                                       PointerList* list) {
  const Count start = (address + 7) / 8 * 8;
  for (Count place = start + 8 * first_thread(); place + 8 <= address + bytes;
       place += 8 * all_threads()) {
    const Count value = *at<const Count>(place);
    if (!is_pointer(clusters, value)) continue;
    const Count slot = atomicAdd(&list->count, 1);
    if (slot >= most_pointers) return;
    list->values[slot] = value;
  }
}

__global__ void lockstep_patch(const Patch task) {
  const auto* before = at<const std::uint32_t>(task.before);
  const Count words = task.bytes / 4;
  for (Count i = first_thread(); i < words; i += all_threads()) {
    // One word among data may equal the poison by chance.
    if (task.where == Patch::Where::poisoned &&
        (before[i] != poison ||
         (i > 0 && i + 1 < words && before[i - 1] != poison && before[i + 1] != poison)))
      continue;
    if (task.where == Patch::Where::changed && before[i] == at<const std::uint32_t>(task.after)[i])
      continue;
    at<std::uint32_t>(task.target)[i] =
        task.values != 0 ? at<const std::uint32_t>(task.values)[i] : task.word;
  }
}

/// `width` is the size of a value in bytes.
__global__ void lockstep_contrast(const Contrast task, int width, Deviation* total) {
  Deviation own{};
  if (width == 1) contrast_as<std::uint8_t>(task, own);
  if (width == 2) contrast_as<std::uint16_t>(task, own);
  if (width == 4) contrast_as<std::uint32_t>(task, own);
  if (width == 8) contrast_as<Count>(task, own);
  add_to(&total->different, own.different);
  add_to(&total->off, own.off);
  add_to(&total->implausible, own.implausible);
  add_to(&total->unordered, own.unordered);
  raise_to(&total->not_first, own.not_first);
  raise_to(&total->end, own.end);
  for (int step = 16; step > 0; step /= 2) own.squares += __shfl_down_sync(~0U, own.squares, step);
  if (threadIdx.x % 32 == 0 && own.squares != 0) atomicAdd(&total->squares, own.squares);
}

__global__ void lockstep_fill_shared(int words, std::uint32_t word) {
  extern __shared__ std::uint32_t shared_words[];
  for (unsigned i = threadIdx.x; i < static_cast<unsigned>(words); i += blockDim.x)
    static_cast<volatile std::uint32_t*>(shared_words)[i] = word;
}

}  // extern "C"

}  // namespace lockstep::watch
