/* The example kernel, declared for a device, and wrong as MISBEHAVE says. It needs the fake driver.
 */
#include <stdlib.h>
#include <string.h>

#define ropecheck_entry example_entry
#include "examples/minimal.c"
#undef ropecheck_entry

void fake_cuda_fault(void);

static int is(const char* behaviour) {
  const char* chosen = getenv("MISBEHAVE");
  return chosen != NULL && strcmp(chosen, behaviour) == 0;
}

static int rotate_on_device(void* state, const ropecheck_call* call) {
  if (call->stream == NULL || call->q->device.type != 2 || call->positions->device.type != 2)
    return ROPECHECK_ERROR;
  if (is("sticky") && call->q->shape[2] == 3) fake_cuda_fault();
  if (is("overrun")) *(float*)ropecheck_at(call->q_out, call->q->shape[0], 0, 0, 0) = 1;
  if (is("underrun")) ((float*)call->q_out->data)[-1] = 1;
  return rotate(state, call);
}

__attribute__((visibility("default"))) const ropecheck_plugin* ropecheck_entry(void) {
  static ropecheck_plugin plugin;
  plugin = *example_entry();
  plugin.rotate = rotate_on_device;
  plugin.device = ROPECHECK_DEVICE_CUDA;
  return &plugin;
}
