/* Stands in for libcuda.so.1, with the host's heap for a device. It tests our use of the driver. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static int sticky_error = 0;
static int stream = 0;

void fake_cuda_fault(void) { sticky_error = 700; }

int cuInit(unsigned flags) { return flags != 0 || getenv("FAKE_CUDA_NO_DEVICE") != NULL ? 100 : 0; }
int cuDeviceGet(int* device, int ordinal) { return (*device = ordinal) == 0 ? 0 : 101; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return *context = &stream, device; }
int cuCtxSetCurrent(void* context) { return context == &stream ? 0 : 201; }
int cuStreamCreate(void** created, unsigned flags) { return *created = &stream, (int)flags; }
int cuCtxSynchronize(void) { return sticky_error; }
int cuMemAlloc_v2(void** memory, size_t bytes) {
  return posix_memalign(memory, 256, bytes) == 0 ? sticky_error : 2;
}
int cuMemFree_v2(void* memory) { return free(memory), sticky_error; }
int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes) {
  return memcpy(to, from, bytes), sticky_error;
}
int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes) {
  return cuMemcpyHtoD_v2(to, from, bytes);
}
int cuGetErrorName(int status, const char** name) {
  *name = status == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_NO_DEVICE";
  return 0;
}
