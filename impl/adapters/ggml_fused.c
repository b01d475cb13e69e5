/* The graph that llama.cpp builds for Qwen3, and that ggml's GPU backends fuse: rms_norm, mul and
 * rope of q and k, then set_rows of k and V into a flat cache. */
#include "ggml_graph.h"

static struct ggml_tensor* norm_and_rope(struct ggml_context* c, const ropecheck_call* call,
                                         const ropecheck_tensor* x, const ropecheck_tensor* w) {
  const ropecheck_spec* spec = call->spec;
  struct ggml_tensor* normed = ggml_rms_norm_inplace(c, wrap(c, x), (float)call->eps);
  return ggml_rope_ext_inplace(
      c, ggml_mul_inplace(c, normed, wrap(c, w)), wrap(c, call->positions), NULL, spec->rotary_dim,
      spec->pairing == ROPECHECK_HALF ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL, 0,
      (float)spec->base, 1, 0, 1, 0, 0);
}

static struct ggml_tensor* store(struct ggml_context* c, const ropecheck_call* call,
                                 struct ggml_tensor* x, const ropecheck_tensor* cache) {
  struct ggml_tensor* rows = ggml_reshape_2d(c, x, x->ne[0] * x->ne[1], x->ne[2]);
  return ggml_set_rows(c, wrap(c, cache), rows, wrap(c, call->slots));
}

static int rotate(void* state, const ropecheck_call* call) {
  (void)state;
  struct ggml_context* c = new_context();
  struct ggml_tensor* results[] = {
      norm_and_rope(c, call, call->q, call->q_weight),
      store(c, call, norm_and_rope(c, call, call->k, call->k_weight), call->k_cache),
      store(c, call, wrap(c, call->v), call->v_cache)};
  return compute(c, results, 3, call->message);
}

const ropecheck_plugin* ropecheck_entry(void) {
  static ropecheck_plugin plugin = {
      ROPECHECK_PLUGIN_HEADER,
      .rotate = rotate,
      .pairings = ROPECHECK_HALF | ROPECHECK_INTERLEAVED,
      .precision = "f32,recipe=product",
      .partial = 1,
      .tensors = ROPECHECK_QKV,
      .index_bits = 32,
      .strides = ROPECHECK_STRIDES_DENSE,
      .in_place = ROPECHECK_IN_PLACE_ALWAYS,
      .layout = ROPECHECK_THD,
      .norm = ROPECHECK_NORM_RMS,
      .cache_layout = ROPECHECK_CACHE_FLAT,
      .cache_dtypes = ROPECHECK_DATA | ROPECHECK_F16 | ROPECHECK_BF16,
  };
  plugin.versions = versions();
  return &plugin;
}
