/* ggml_rope_ext and ggml_rope_multi on ggml's CPU backend, called as llama.cpp calls them. */
#include <stdlib.h>

#include "ggml_graph.h"
#include "ggml_scaling.h"

/* ggml always takes four axes. Interleaved M-RoPE sends planes that the pattern leaves over to the
 * fourth, where the models want the first. The caller frees the result. */
static int32_t* four_axes(const ropecheck_call* call, int64_t tokens) {
  int32_t* all = calloc(GGML_MROPE_SECTIONS * tokens + 1, sizeof *all);
  for (int axis = 0; axis < GGML_MROPE_SECTIONS && call->q->shape[0] > 0; ++axis) {
    const int source = axis < call->spec->axis_count ? axis : 0;
    for (int64_t token = 0; token < tokens; ++token) {
      all[axis * tokens + token] = *(int32_t*)ropecheck_at(call->positions, source, 0, token, 0);
    }
  }
  return all;
}

static struct ggml_tensor* rope(struct ggml_context* context, const ropecheck_call* call,
                                struct ggml_tensor* x, struct ggml_tensor* positions,
                                const scaling* s) {
  const ropecheck_spec* spec = call->spec;
  struct ggml_tensor* divisors = NULL;
  if (s->has_divisors) {
    divisors = ggml_new_tensor_1d(context, GGML_TYPE_F32, spec->rotary_dim / 2);
    divisors->data = (void*)s->divisors;
  }
  const int original = (int)spec->original_max_position_embeddings;
  const float fast = (float)spec->beta_fast;
  const float slow = (float)spec->beta_slow;
  if (spec->axes == ROPECHECK_AXES_SINGLE) {
    const int mode = spec->pairing == ROPECHECK_HALF ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
    return (call->inverse ? ggml_rope_ext_back : ggml_rope_ext)(
        context, x, positions, divisors, spec->rotary_dim, mode, original, s->base, s->freq_scale,
        s->ext_factor, s->attn_factor, fast, slow);
  }
  int sections[GGML_MROPE_SECTIONS];
  memcpy(sections, spec->sections, sizeof sections);
  int mode = spec->axes == ROPECHECK_AXES_CHUNKED ? GGML_ROPE_TYPE_MROPE : GGML_ROPE_TYPE_IMROPE;
  int dims = spec->rotary_dim;
  if (spec->axes == ROPECHECK_AXES_AXIAL) {
    mode = GGML_ROPE_TYPE_VISION;
    dims /= 2;
    sections[0] = sections[1] = dims / 2;
  }
  return (call->inverse ? ggml_rope_multi_back : ggml_rope_multi)(
      context, x, positions, divisors, dims, sections, mode, original, s->base, s->freq_scale,
      s->ext_factor, s->attn_factor, fast, slow);
}

static int rotate(void* state, const ropecheck_call* call) {
  (void)state;
  const int64_t* shape = call->q->shape;
  struct ggml_context* context = new_context();
  struct ggml_tensor* x = wrap(context, call->q);
  int32_t* multi = call->spec->axis_count > 1 ? four_axes(call, shape[1]) : NULL;
  struct ggml_tensor* positions =
      ggml_new_tensor_1d(context, GGML_TYPE_I32, shape[1] * (multi ? GGML_MROPE_SECTIONS : 1));
  positions->data = multi ? multi : call->positions->data;

  const scaling s = scaling_of(call);
  struct ggml_tensor* y = point_at(rope(context, call, x, positions, &s), call->q_out);
  const int status = compute(context, &y, 1, call->message);
  free(multi);
  return status;
}

/* What ggml's header rules out. */
static int create(const ropecheck_spec* spec, void** state, ropecheck_message* message) {
  (void)state;
  const char* lack = NULL;
  if (spec->axis_count > 1 && spec->pairing != ROPECHECK_HALF) {
    lack = "ggml pairs halves where there are several axes";
  } else if (spec->axes == ROPECHECK_AXES_AXIAL && spec->rotary_dim != spec->head_dim) {
    lack = "ggml's vision mode rotates whole heads";
  }
  return lack ? ropecheck_say(message, ROPECHECK_UNSUPPORTED, lack) : ROPECHECK_OK;
}

const ropecheck_plugin* ropecheck_entry(void) {
  static ropecheck_plugin plugin = {
      ROPECHECK_PLUGIN_HEADER,
      .create = create,
      .rotate = rotate,
      .pairings = ROPECHECK_HALF | ROPECHECK_INTERLEAVED,
      .dtypes = ROPECHECK_F32 | ROPECHECK_F16,
      .precision = "f32,recipe=product",
      .schedules = "default,linear,ntk,dynamic,yarn:ggml,llama3,longrope,proportional,explicit",
      .min_position = INT32_MIN,
      .max_position = INT32_MAX,
      .partial = 1,
      .inverse = 1,
      .positions = ROPECHECK_POSITIONS_SHARED,
      .index_bits = 32,
      .strides = ROPECHECK_STRIDES_UNIT_LAST,
      .in_place = ROPECHECK_IN_PLACE_MAY,
      .axes = ROPECHECK_AXES_SINGLE | ROPECHECK_AXES_CHUNKED | ROPECHECK_AXES_INTERLEAVED |
              ROPECHECK_AXES_AXIAL,
  };
  plugin.versions = versions();
  return &plugin;
}
