/* A schedule as ggml's arguments. Linear scaling and YaRN are built in; the others reach it as a
 * base or as a divisor for each plane, which a model converter would compute in double. */
#ifndef ROPECHECK_GGML_SCALING_H
#define ROPECHECK_GGML_SCALING_H

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "ropecheck.h"

enum { MOST_PLANES = 256 };

typedef struct scaling {
  float base;
  float freq_scale;
  float ext_factor;
  float attn_factor;
  bool has_divisors;
  float divisors[MOST_PLANES];
} scaling;

static bool is(const ropecheck_spec* spec, const char* family) {
  return strcmp(spec->schedule, family) == 0;
}

static double divisor_of(const ropecheck_call* call, int plane) {
  const ropecheck_spec* spec = call->spec;
  const double original = (double)spec->original_max_position_embeddings;
  if (is(spec, "explicit")) return 1 / spec->frequencies[plane];
  if (is(spec, "proportional")) return plane < spec->moving_planes ? spec->factor : INFINITY;
  if (is(spec, "longrope"))
    return ((double)call->seq_len > original ? spec->long_factor : spec->short_factor)[plane];
  const double turns = original * pow(spec->base, -2.0 * plane / spec->rotary_dim) / (2 * acos(-1));
  if (turns <= spec->low_freq_factor) return spec->factor;
  const double kept =
      fmin((turns - spec->low_freq_factor) / (spec->high_freq_factor - spec->low_freq_factor), 1);
  return 1 / (kept + (1 - kept) / spec->factor);
}

static scaling scaling_of(const ropecheck_call* call) {
  const ropecheck_spec* spec = call->spec;
  scaling s = {.base = is(spec, "explicit") ? 1 : (float)spec->base,
               .freq_scale = 1,
               .attn_factor = (float)call->gain};
  if (is(spec, "ntk") || is(spec, "dynamic")) {
    double growth = spec->factor;
    if (is(spec, "dynamic"))
      growth =
          1 + growth * fmax((double)call->seq_len / (double)spec->max_position_embeddings - 1, 0);
    s.base = (float)(spec->base * pow(growth, spec->rotary_dim / (spec->rotary_dim - 2.0)));
  } else if (is(spec, "linear") || is(spec, "yarn")) {
    s.freq_scale = (float)(1 / spec->factor);
  } else if (!is(spec, "default")) {
    s.has_divisors = true;
    for (int i = 0; i < spec->rotary_dim / 2; ++i) s.divisors[i] = (float)divisor_of(call, i);
  }
  if (is(spec, "yarn")) {
    /* ggml multiplies by this itself. */
    s.attn_factor = (float)(call->gain / (1 + 0.1 * log(spec->factor)));
    s.ext_factor = 1;
  }
  return s;
}

#endif
