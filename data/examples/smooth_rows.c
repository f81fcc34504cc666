/* A CPU plugin that smooths each row with the weights (1, 2, 1) / 4, a tile at a time. */
#include <lockstep/plugin.h>

enum { tile = 64 };

static int smooth_tiles(lockstep_call* call, int load_halo) {
  const lockstep_array* in = lockstep_find(call, "input", LOCKSTEP_FLOAT32);
  const lockstep_array* out = lockstep_find(call, "output", LOCKSTEP_FLOAT32);
  if (!in || !out) return 1;
  const int64_t width = in->rank > 0 ? in->shape[in->rank - 1] : 1;
  for (int64_t start = 0; start < in->size; start += width) {
    if (call->progress(call, (double)start / (double)in->size)) return 1;
    const float* row = (const float*)in->data + start;
    float* smooth = (float*)out->data + start;
    for (int64_t left = 0; left < width; left += tile) {
      const int64_t count = width - left < tile ? width - left : tile;
      float held[tile + 2] = {0};
      memcpy(held + 1, row + left, (size_t)count * sizeof *row);
      if (load_halo) {
        held[0] = row[left > 0 ? left - 1 : 0];
        held[count + 1] = row[left + count < width ? left + count : width - 1];
      }
      for (int64_t i = 0; i < count; ++i)
        smooth[left + i] = (held[i] + 2 * held[i + 1] + held[i + 2]) / 4;
    }
  }
  return 0;
}

/* Defect: a tile's halo stays zero, so the columns at its edges come out too low. */
LOCKSTEP_HOST_STAGE(smooth) { return smooth_tiles(call, 0); }

LOCKSTEP_HOST_STAGE(smooth_corrected) { return smooth_tiles(call, 1); }
