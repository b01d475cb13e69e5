/* Runs a graph on ggml's CPU backend, directly on the buffers of a call. */
#ifndef ROPECHECK_GGML_GRAPH_H
#define ROPECHECK_GGML_GRAPH_H

#include <ggml-cpu.h>
#include <ggml.h>
#include <stdio.h>

#include "ropecheck.h"

enum { GRAPH_NODES = 32, THREADS = 2, CONTEXT_BYTES = 1 << 16, WORK_BYTES = 1 << 16 };

static inline struct ggml_context* new_context(void) {
  return ggml_init((struct ggml_init_params){.mem_size = CONTEXT_BYTES, .no_alloc = true});
}

/* ggml lists axes from the innermost, and strides in bytes. */
static inline struct ggml_tensor* point_at(struct ggml_tensor* tensor,
                                           const ropecheck_tensor* buffer) {
  tensor->data = buffer->data;
  for (int axis = 0; axis < buffer->ndim; ++axis)
    tensor->nb[axis] = (size_t)buffer->strides[buffer->ndim - 1 - axis] * ggml_element_size(tensor);
  return tensor;
}

static inline enum ggml_type type_of(const ropecheck_tensor* buffer) {
  if (buffer->dtype.code == 0) return GGML_TYPE_I32;
  if (ropecheck_dtype(buffer) == ROPECHECK_BF16) return GGML_TYPE_BF16;
  return ropecheck_dtype(buffer) == ROPECHECK_F16 ? GGML_TYPE_F16 : GGML_TYPE_F32;
}

static inline struct ggml_tensor* wrap(struct ggml_context* context,
                                       const ropecheck_tensor* buffer) {
  int64_t sizes[GGML_MAX_DIMS];
  for (int axis = 0; axis < buffer->ndim; ++axis)
    sizes[axis] = buffer->shape[buffer->ndim - 1 - axis];
  return point_at(ggml_new_tensor(context, type_of(buffer), buffer->ndim, sizes), buffer);
}

/* Computes the `count` results, and frees their context. */
static inline int compute(struct ggml_context* context, struct ggml_tensor* const* results,
                          int count, ropecheck_message* message) {
  struct ggml_cgraph* graph = ggml_new_graph_custom(context, GRAPH_NODES, false);
  for (int i = 0; i < count; ++i) ggml_build_forward_expand(graph, results[i]);
  /* ggml's threads spin while they wait, so only large calls get a second one. */
  struct ggml_cplan plan =
      ggml_graph_plan(graph, ggml_nelements(results[0]) > 65536 ? THREADS : 1, NULL);
  static _Alignas(64) uint8_t work[WORK_BYTES];
  plan.work_data = work;
  const bool done =
      plan.work_size <= sizeof work && ggml_graph_compute(graph, &plan) == GGML_STATUS_SUCCESS;
  ggml_free(context);
  return done ? ROPECHECK_OK : ropecheck_say(message, ROPECHECK_ERROR, "the graph failed");
}

static inline const char* versions(void) {
  static char text[64];
  snprintf(text, sizeof text, "ggml %s", ggml_version());
  return text;
}

#endif
