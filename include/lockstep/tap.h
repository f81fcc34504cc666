/* Saves a program's arrays for `lockstep diff`. This is C99, and there is nothing to link.
 *
 *   #include <lockstep/tap.h>
 *
 *   LOCKSTEP_TAP("weights", weights, "float64", count);
 *   LOCKSTEP_TAP_DEVICE("blurred", d_image, "float32", stream, height, width);
 *   LOCKSTEP_TAP_PITCHED("mask", d_mask, "uint8", pitch, stream, height, width);
 *
 * The last arguments are one to six sizes, slowest axis first. The type is "int8" to "uint64",
 * "float32", "float64", "complex64" or "complex128". A pitch is the bytes from one row to the next.
 * A device tap copies on its stream, and waits for it. Outside nvcc, include cuda_runtime_api.h
 * first.
 *
 * Taps do nothing unless LOCKSTEP_TAPS names a folder that holds no taps yet. If LOCKSTEP_REPLAY
 * names a good run's folder too, each tap then overwrites its array with that run's. A tap that
 * cannot do its work says why and ends the program. */
#ifndef LOCKSTEP_TAP_H
#define LOCKSTEP_TAP_H

#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#if defined(__CUDACC__) && defined(__has_include)
#if __has_include(<thrust/version.h>)
#include <thrust/version.h>
#endif
#endif

#define LOCKSTEP_TAP(name, data, type, ...) \
  lockstep_tap(name, data, type, lockstep_tap_host, 0, NULL, LOCKSTEP_TAP_SIZES(__VA_ARGS__))

#define LOCKSTEP_TAP_DEVICE(name, data, type, stream, ...) \
  LOCKSTEP_TAP_PITCHED(name, data, type, 0, stream, __VA_ARGS__)

#define LOCKSTEP_TAP_PITCHED(name, data, type, pitch, stream, ...)                        \
  lockstep_tap(name, data, type, lockstep_tap_cuda, pitch, (void*)(cudaStream_t)(stream), \
               LOCKSTEP_TAP_SIZES(__VA_ARGS__))

/* The rest of this file is internal. */

#define LOCKSTEP_TAP_END (-0x7fffffffL)
#define LOCKSTEP_TAP_SIZES(...)                                                         \
  LOCKSTEP_TAP_SEVEN(__VA_ARGS__, LOCKSTEP_TAP_END, LOCKSTEP_TAP_END, LOCKSTEP_TAP_END, \
                     LOCKSTEP_TAP_END, LOCKSTEP_TAP_END, LOCKSTEP_TAP_END, 0)
#define LOCKSTEP_TAP_SEVEN(a, b, c, d, e, f, g, ...) \
  (int64_t)(a), (int64_t)(b), (int64_t)(c), (int64_t)(d), (int64_t)(e), (int64_t)(f), (int64_t)(g)

enum { LOCKSTEP_TAP_PATH = 4608, LOCKSTEP_TAP_BLOCK = 1 << 25 };

typedef struct lockstep_tap_state {
  int lock;
  int knows_device;
  long count;
  int good_count;
  struct dirent** good; /* The files to replay, in order. Each becomes null once used. */
} lockstep_tap_state;

/* The symbol is weak, so that all of a program's files and libraries share one state. */
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak, visibility("default"))) lockstep_tap_state lockstep_taps_v1; /* NOLINT */
#ifdef __cplusplus
}
#endif

typedef struct lockstep_tap_array lockstep_tap_array;

/* Copies `rows` runs of `width` bytes, from `offset` on, to `block`, or with `back` from it. */
typedef void (*lockstep_tap_mover)(const lockstep_tap_array* array, size_t offset, size_t width,
                                   size_t rows, void* block, int back);

struct lockstep_tap_array {
  const char* name;
  char* data;
  lockstep_tap_mover move;
  void* stream;
  size_t pitch;
  size_t row_bytes;
  size_t rows;
  char type[32]; /* The type and the shape are entries of NumPy's header. */
  char shape[160];
};

static inline void lockstep_tap_stop(const char* subject, const char* problem) {
  fprintf(stderr, "lockstep tap: %s: %s\n", subject, problem);
  fflush(NULL);
  _Exit(2); /* An exit handler might tap again. */
}

static inline const char* lockstep_tap_folder(const char* variable) {
  const char* folder = getenv(variable);
  if (folder && strlen(folder) > 4096) lockstep_tap_stop(variable, "the path is too long");
  return folder && *folder ? folder : NULL;
}

static inline FILE* lockstep_tap_open(const char* variable, const char* name, const char* mode,
                                      char* path) {
  FILE* file;
  snprintf(path, LOCKSTEP_TAP_PATH, "%.4096s/%.500s", lockstep_tap_folder(variable), name);
  file = fopen(path, mode);
  if (!file && errno == EEXIST) lockstep_tap_stop(path, "another run has used this folder");
  if (!file) lockstep_tap_stop(path, strerror(errno));
  return file;
}

static inline void lockstep_tap_close(FILE* file, const char* path) {
  if (ferror(file) || fclose(file) != 0) lockstep_tap_stop(path, strerror(errno));
}

static inline int lockstep_tap_order(const void* a, const void* b) {
  const long left = strtol((*(struct dirent* const*)a)->d_name, NULL, 10);
  const long right = strtol((*(struct dirent* const*)b)->d_name, NULL, 10);
  return (left > right) - (left < right);
}

/* Lists a folder's NNN_name.npy files, in order. */
static inline void lockstep_tap_list(const char* folder) {
  lockstep_tap_state* state = &lockstep_taps_v1;
  const struct dirent* entry;
  DIR* listing = opendir(folder);
  if (!listing) lockstep_tap_stop(folder, strerror(errno));
  while ((entry = readdir(listing)) != NULL) {
    const size_t digits = strspn(entry->d_name, "0123456789");
    const char* ending = strrchr(entry->d_name, '.');
    struct dirent *copy, **longer;
    if (digits == 0 || entry->d_name[digits] != '_' || !ending || strcmp(ending, ".npy") != 0)
      continue;
    copy = (struct dirent*)malloc(sizeof *copy);
    longer = (struct dirent**)realloc((void*)state->good,
                                      (size_t)(state->good_count + 1) * sizeof copy); /* NOLINT */
    if (!copy || !longer) lockstep_tap_stop(folder, "out of memory");
    state->good = longer;
    snprintf(copy->d_name, sizeof copy->d_name, "%s", entry->d_name);
    state->good[state->good_count++] = copy;
  }
  closedir(listing);
  if (state->good)
    qsort((void*)state->good, (size_t)state->good_count, sizeof *state->good,
          lockstep_tap_order); /* NOLINT */
}

static inline void lockstep_tap_begin(const char* folder, const char* replay) {
  char path[LOCKSTEP_TAP_PATH];
  struct utsname system;
  FILE* file;
  if (mkdir(folder, 0777) != 0 && errno != EEXIST) lockstep_tap_stop(folder, strerror(errno));
  lockstep_tap_list(folder);
  if (lockstep_taps_v1.good_count > 0)
    lockstep_tap_stop(folder, "it already holds taps; remove it, or name another in LOCKSTEP_TAPS");
  if (replay) lockstep_tap_list(replay);
  if (replay && lockstep_taps_v1.good_count == 0)
    lockstep_tap_stop(replay, "it holds no taps to replay");
  file = lockstep_tap_open("LOCKSTEP_TAPS", "environment.txt", "wx", path);
  uname(&system);
  fprintf(file, "host = %s\nsystem = %s %s %s\ncompiler = %s\n", system.nodename, system.sysname,
          system.release, system.machine, __VERSION__);
  if (replay) fprintf(file, "replay = %s\n", replay);
  lockstep_tap_close(file, path);
}

/* Writes the array to the file, or reads it from there, in blocks. Returns whether that worked. */
static inline int lockstep_tap_transfer(const lockstep_tap_array* array, FILE* file, int reading) {
  const size_t width =
      array->row_bytes < (size_t)LOCKSTEP_TAP_BLOCK ? array->row_bytes : (size_t)LOCKSTEP_TAP_BLOCK;
  size_t row, at, depth;
  char* block;
  int sound = 1;
  if (width == 0 || array->rows == 0) return 1;
  depth = LOCKSTEP_TAP_BLOCK / width;
  if (depth > array->rows) depth = array->rows;
  block = (char*)malloc(depth * width);
  if (!block) lockstep_tap_stop(array->name, "out of memory");
  for (row = 0; sound && row < array->rows; row += depth) {
    for (at = 0; sound && at < array->row_bytes; at += width) {
      const size_t rows = array->rows - row < depth ? array->rows - row : depth;
      const size_t bytes = array->row_bytes - at < width ? array->row_bytes - at : width;
      const size_t offset = row * array->pitch + at;
      if (!reading) array->move(array, offset, bytes, rows, block, 0);
      sound =
          (reading ? fread(block, bytes, rows, file) : fwrite(block, bytes, rows, file)) == rows;
      if (reading && sound) array->move(array, offset, bytes, rows, block, 1);
    }
  }
  free(block);
  return sound;
}

/* Saves the array under a hidden name and renames it, so the file appears whole or not at all. */
static inline void lockstep_tap_save(const lockstep_tap_array* array, const char* name) {
  char hidden[LOCKSTEP_TAP_PATH], path[LOCKSTEP_TAP_PATH], dict[256];
  FILE* file = lockstep_tap_open("LOCKSTEP_TAPS", ".tap.part", "wb", hidden);
  const int length =
      snprintf(dict, sizeof dict, "{%s, 'fortran_order': False, %s, }", array->type, array->shape);
  const int padded = (length + 10) / 64 * 64 + 54;
  fprintf(file, "\223NUMPY\1%c%c%c%-*s\n", 0, padded % 256, padded / 256, padded - 1, dict);
  if (!lockstep_tap_transfer(array, file, 0)) lockstep_tap_stop(hidden, strerror(errno));
  lockstep_tap_close(file, hidden);
  snprintf(path, sizeof path, "%.4096s/%03ld_%s", lockstep_tap_folder("LOCKSTEP_TAPS"),
           lockstep_taps_v1.count++, name);
  if (rename(hidden, path) != 0) lockstep_tap_stop(path, strerror(errno));
}

static inline int lockstep_tap_fits(const lockstep_tap_array* array, FILE* file) {
  unsigned char start[10];
  char dict[1024];
  size_t length;
  if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, "\223NUMPY\1", 7) != 0) return 0;
  length = start[8] + (size_t)256 * start[9];
  if (length >= sizeof dict || fread(dict, length, 1, file) != 1) return 0;
  dict[length] = '\0';
  return strstr(dict, array->type) && strstr(dict, array->shape) && strstr(dict, "False");
}

static inline void lockstep_tap_load(const lockstep_tap_array* array, const char* name) {
  lockstep_tap_state* state = &lockstep_taps_v1;
  const char* problem = "the good run has no more of this name";
  int i;
  for (i = 0; i < state->good_count; ++i) {
    char path[LOCKSTEP_TAP_PATH];
    FILE* file;
    if (!state->good[i] || strcmp(strchr(state->good[i]->d_name, '_') + 1, name) != 0) continue;
    file = lockstep_tap_open("LOCKSTEP_REPLAY", state->good[i]->d_name, "rb", path);
    free(state->good[i]);
    state->good[i] = NULL;
    problem =
        lockstep_tap_fits(array, file) ? NULL : "the good run's has another type, shape or order";
    if (!problem && !lockstep_tap_transfer(array, file, 1))
      lockstep_tap_stop(path, "it is cut short");
    fclose(file);
    break;
  }
  if (problem) fprintf(stderr, "lockstep tap: %s is not replayed: %s\n", array->name, problem);
}

/* Sets the array's type, and returns the size of an element in bytes. */
static inline size_t lockstep_tap_type(lockstep_tap_array* array, const char* type) {
  char word[24];
  int bits = 0;
  snprintf(word, sizeof word, " %s ", type);
  if (strchr(type, ' ') || !strstr(" int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 "
                                   "float64 complex64 complex128 ",
                                   word))
    lockstep_tap_stop(array->name,
                      "its type must be int8 to uint64, float32, float64, complex64 or complex128");
  bits = atoi(type + strcspn(type, "1368"));
  snprintf(array->type, sizeof array->type, "'descr': '%c%c%d'", bits == 8 ? '|' : '<', type[0],
           bits / 8);
  return (size_t)bits / 8;
}

static inline void lockstep_tap_shape(lockstep_tap_array* array, const int64_t* sizes,
                                      size_t element) {
  int rank, used = snprintf(array->shape, sizeof array->shape, "'shape': (");
  size_t width = 1;
  array->rows = 1;
  for (rank = 0; sizes[rank] != LOCKSTEP_TAP_END; ++rank) {
    if (rank == 6 || sizes[rank] < 0)
      lockstep_tap_stop(array->name, "it needs one to six sizes, none negative");
    used += snprintf(array->shape + used, sizeof array->shape - (size_t)used, "%s%ld",
                     rank ? ", " : "", (long)sizes[rank]);
    array->rows *= width;
    width = (size_t)sizes[rank];
  }
  snprintf(array->shape + used, sizeof array->shape - (size_t)used, "%s)", rank == 1 ? "," : "");
  array->row_bytes = width * element;
  if (array->pitch == 0) {
    array->row_bytes *= array->rows;
    array->rows = 1;
  } else if (array->pitch < array->row_bytes) {
    lockstep_tap_stop(array->name, "its pitch, which is in bytes, is less than a row");
  }
}

static inline void lockstep_tap(const char* name, const void* data, const char* type,
                                lockstep_tap_mover move, size_t pitch, void* stream, int64_t n0,
                                int64_t n1, int64_t n2, int64_t n3, int64_t n4, int64_t n5,
                                int64_t n6) {
  const char* folder = lockstep_tap_folder("LOCKSTEP_TAPS");
  const char* replay = lockstep_tap_folder("LOCKSTEP_REPLAY");
  const int64_t sizes[7] = {n0, n1, n2, n3, n4, n5, n6};
  const int callers_errno = errno;
  lockstep_tap_array array;
  char file[208];
  size_t i;
  if (replay && !folder)
    lockstep_tap_stop("LOCKSTEP_REPLAY", "it needs LOCKSTEP_TAPS too, to name a new folder");
  if (!folder) return;

  array.name = name;
  memcpy((void*)&array.data, (const void*)&data, sizeof data); /* A replay writes to it. */
  array.move = move;
  array.stream = stream;
  array.pitch = pitch;
  lockstep_tap_shape(&array, sizes, lockstep_tap_type(&array, type));
  if (!*name || strlen(name) > 200) lockstep_tap_stop(name, "a name needs 1 to 200 characters");
  snprintf(file, sizeof file, "%.200s.npy", name);
  for (i = 0; file[i]; ++i) {
    if (file[i] == '/') file[i] = '_';
  }
  while (__sync_lock_test_and_set(&lockstep_taps_v1.lock, 1)) sched_yield();
  if (lockstep_taps_v1.count == 0) lockstep_tap_begin(folder, replay);
  lockstep_tap_save(&array, file);
  if (replay) lockstep_tap_load(&array, file);
  __sync_lock_release(&lockstep_taps_v1.lock);
  errno = callers_errno;
}

/* Copies a host array, which is contiguous. A replay does not write bytes that are already equal,
 * since the array may be in read-only memory. */
static inline void lockstep_tap_host(const lockstep_tap_array* array, size_t offset, size_t width,
                                     size_t rows, void* block, int back) {
  if (!back) {
    memcpy(block, array->data + offset, width * rows);
  } else if (memcmp(array->data + offset, block, width * rows) != 0) {
    memcpy(array->data + offset, block, width * rows);
  }
}

#ifdef CUDART_VERSION

static inline void lockstep_tap_describe_device(void) {
  char path[LOCKSTEP_TAP_PATH];
  struct cudaDeviceProp device;
  int ordinal = 0, driver = 0, i;
  FILE* file;
  if (cudaGetDevice(&ordinal) != cudaSuccess ||
      cudaGetDeviceProperties(&device, ordinal) != cudaSuccess)
    return;
  cudaDriverGetVersion(&driver);
  file = lockstep_tap_open("LOCKSTEP_TAPS", "environment.txt", "a", path);
  fprintf(file, "device = %s\narchitecture = sm_%d%d\ndriver = CUDA %d.%d\nruntime = CUDA %d.%d\n",
          device.name, device.major, device.minor, driver / 1000, driver % 1000 / 10,
          CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
#ifdef THRUST_VERSION
  fprintf(file, "thrust = %d.%d.%d\n", THRUST_VERSION / 100000, THRUST_VERSION / 100 % 1000,
          THRUST_VERSION % 100);
#endif
  for (i = 0; i < 16; ++i) {
#if CUDART_VERSION >= 10000
    const char* lead = i == 0 ? "uuid = GPU-" : (i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "");
    fprintf(file, "%s%02x%s", lead, (unsigned char)device.uuid.bytes[i], i == 15 ? "\n" : "");
#endif
  }
  lockstep_tap_close(file, path);
}

static inline void lockstep_tap_cuda(const lockstep_tap_array* array, size_t offset, size_t width,
                                     size_t rows, void* block, int back) {
  cudaStream_t stream = (cudaStream_t)array->stream;
  char* device = array->data + offset;
  cudaError_t status;
  if (rows == 1) {
    status = cudaMemcpyAsync(back ? device : block, back ? block : device, width, cudaMemcpyDefault,
                             stream);
  } else if (back) {
    status = cudaMemcpy2DAsync(device, array->pitch, block, width, width, rows, cudaMemcpyDefault,
                               stream);
  } else {
    status = cudaMemcpy2DAsync(block, width, device, array->pitch, width, rows, cudaMemcpyDefault,
                               stream);
  }
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  if (status != cudaSuccess) {
    char problem[256];
    snprintf(problem, sizeof problem, "CUDA failed in this tap, or in the work before it: %s",
             cudaGetErrorString(status));
    lockstep_tap_stop(array->name, problem);
  }
  if (!lockstep_taps_v1.knows_device) lockstep_tap_describe_device();
  lockstep_taps_v1.knows_device = 1;
}

#endif
#endif
