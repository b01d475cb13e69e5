/* ggml_rope_ext on ggml's CPU backend. ggml works directly on the buffers that it is given. */
#include <ggml-cpu.h>
#include <ggml.h>

#include "ropecheck.h"

enum { GRAPH_NODES = 8, THREADS = 2, CONTEXT_BYTES = 1 << 16, WORK_BYTES = 1 << 16 };

/* ggml lists axes from the innermost, and strides in bytes. */
static void point_at(struct ggml_tensor* tensor, const ropecheck_tensor* buffer) {
  tensor->data = buffer->data;
  for (int axis = 0; axis < 4; ++axis) {
    tensor->nb[axis] = (size_t)buffer->strides[3 - axis] * ggml_element_size(tensor);
  }
}

static int rotate(void* state, const ropecheck_call* call) {
  (void)state;
  const ropecheck_spec* spec = call->spec;
  const int64_t* shape = call->q->shape;
  struct ggml_context* context =
      ggml_init((struct ggml_init_params){.mem_size = CONTEXT_BYTES, .no_alloc = true});

  const enum ggml_type type =
      ropecheck_dtype(call->q) == ROPECHECK_F16 ? GGML_TYPE_F16 : GGML_TYPE_F32;
  struct ggml_tensor* x = ggml_new_tensor_4d(context, type, shape[3], shape[2], shape[1], shape[0]);
  struct ggml_tensor* positions = ggml_new_tensor_1d(context, GGML_TYPE_I32, shape[1]);
  point_at(x, call->q);
  positions->data = call->positions->data;

  const int mode = spec->pairing == ROPECHECK_HALF ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
  struct ggml_tensor* y = (call->inverse ? ggml_rope_ext_back : ggml_rope_ext)(
      context, x, positions, NULL, spec->rotary_dim, mode, /*n_ctx_orig=*/0, (float)spec->base,
      /*freq_scale=*/1, /*ext_factor=*/0, /*attn_factor=*/1, /*beta_fast=*/32, /*beta_slow=*/1);
  point_at(y, call->q_out);

  struct ggml_cgraph* graph = ggml_new_graph_custom(context, GRAPH_NODES, false);
  ggml_build_forward_expand(graph, y);
  /* ggml's threads spin while they wait, so only large calls get a second one. */
  struct ggml_cplan plan = ggml_graph_plan(graph, ggml_nelements(x) > 65536 ? THREADS : 1, NULL);
  static _Alignas(64) uint8_t work[WORK_BYTES];
  plan.work_data = work;
  const bool done =
      plan.work_size <= sizeof work && ggml_graph_compute(graph, &plan) == GGML_STATUS_SUCCESS;
  ggml_free(context);
  return done ? ROPECHECK_OK : ropecheck_say(call->message, ROPECHECK_ERROR, "the graph failed");
}

const ropecheck_plugin* ropecheck_entry(void) {
  static const ropecheck_plugin plugin = {
      ROPECHECK_PLUGIN_HEADER,
      .rotate = rotate,
      .pairings = ROPECHECK_HALF | ROPECHECK_INTERLEAVED,
      .dtypes = ROPECHECK_F32 | ROPECHECK_F16,
      .precision = "f32,recipe=product",
      .min_position = INT32_MIN,
      .max_position = INT32_MAX,
      .partial = 1,
      .inverse = 1,
      .positions = ROPECHECK_POSITIONS_SHARED,
      .index_bits = 32,
      .strides = ROPECHECK_STRIDES_UNIT_LAST,
      .in_place = ROPECHECK_IN_PLACE_MAY,
  };
  return &plugin;
}
