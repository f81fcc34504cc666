/* What doctor asks of libcuda. FAKE_DRIVER holds the CUDA version that it serves, what cuInit
 * returns (-1 hangs, -2 crashes), and each card's architecture: "12040 0 86 90". */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* 0 past the last. */
static int figure(int place) {
  char* text = getenv("FAKE_DRIVER");
  long value = 0;
  for (; text && place >= 0; --place) value = strtol(text, &text, 10);
  return (int)value;
}

int cuDriverGetVersion(int* version) {
  *version = figure(0);
  return 0;
}

int cuInit(unsigned flags) {
  (void)flags;
  if (figure(1) == -1) sleep(600);
  if (figure(1) == -2) _exit(139);
  return figure(1);
}

int cuDeviceGetCount(int* count) {
  for (*count = 0; figure(2 + *count) != 0;) ++*count;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int length, int device) {
  snprintf(name, (size_t)length, "Card %d", figure(2 + device));
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  *value = attribute == 75 ? figure(2 + device) / 10 : figure(2 + device) % 10;
  return 0;
}

int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  *bytes = (size_t)(device + 1) << 30U;
  return 0;
}

int cuDeviceGetUuid_v2(void* uuid, int device) {
  for (int i = 0; i < 16; ++i) ((unsigned char*)uuid)[i] = (unsigned char)(16 * i + device);
  return 0;
}
