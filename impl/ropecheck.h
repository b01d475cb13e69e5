/* The ropecheck plug-in interface: C99, nothing to link. docs/adapters.md is its manual.
 *
 * A plug-in is a shared library that exports ropecheck_entry(). Structs only ever grow at the end
 * and carry their size, and zero is the default of every field, so a plug-in built against this
 * header keeps loading in later releases. */
#ifndef ROPECHECK_H
#define ROPECHECK_H

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ROPECHECK_ABI_VERSION 1

/* What a callback returns. */
enum {
  ROPECHECK_OK = 0,
  ROPECHECK_UNSUPPORTED = 1, /* A valid request that this kernel does not take. */
  ROPECHECK_ERROR = 2        /* So is any other value. Right only for an invalid request. */
};

/* Sets, combined with |. */
enum {
  ROPECHECK_HALF = 1,                /* Plane i of n is in rotated channels i and i + n. */
  ROPECHECK_INTERLEAVED = 2,         /* 2i and 2i + 1. */
  ROPECHECK_INTERLEAVED_TO_HALF = 4, /* Read as interleaved and written as half. */
  ROPECHECK_HALF_PER_AXIS = 8        /* Half, within each of two axial blocks. */
};
enum { ROPECHECK_FRONT = 1, ROPECHECK_TAIL = 2 };
enum { ROPECHECK_FORWARD = 1, ROPECHECK_REVERSED = 2 };
enum {
  ROPECHECK_AXES_SINGLE = 1,
  ROPECHECK_AXES_CHUNKED = 2,
  ROPECHECK_AXES_INTERLEAVED = 4,
  ROPECHECK_AXES_AXIAL = 8,
  ROPECHECK_AXES_AXIAL_ALTERNATING = 16,
  ROPECHECK_AXES_SPLIT = 32,
  ROPECHECK_AXES_MAPPED = 64
};
enum {
  ROPECHECK_F64 = 1,
  ROPECHECK_F32 = 2,
  ROPECHECK_F16 = 4,
  ROPECHECK_BF16 = 8,
  /* Only for outputs: OCP's 8-bit types (e4m3 has no Inf), and whichever type the input has. */
  ROPECHECK_E4M3 = 16,
  ROPECHECK_E5M2 = 32,
  ROPECHECK_DATA = 64
};

/* Choices. The first of each is the default. */
enum {
  ROPECHECK_FROM_SPEC = 0,        /* The kernel computes everything from call->spec. */
  ROPECHECK_FROM_FREQUENCIES = 1, /* call->frequencies and call->frequencies_low. */
  ROPECHECK_FROM_ANGLE_TABLE = 2, /* call->angles, indexed by position. */
  ROPECHECK_FROM_TABLE = 3,       /* call->cos and call->sin, indexed by position. */
  ROPECHECK_FROM_COS_SIN = 4      /* call->cos and call->sin, indexed by token. */
};
enum {
  ROPECHECK_TABLE_SPLIT = 0, /* One entry per plane. */
  ROPECHECK_TABLE_CONCAT =
      1, /* call->table has cos then sin in each row; cos and sin are its views. */
  ROPECHECK_TABLE_DOUBLED = 2, /* One entry per rotated channel, arranged as the pairing is. */
  ROPECHECK_TABLE_FULL = 3     /* As DOUBLED, and each result must take the entry of its channel. */
};
enum { ROPECHECK_Q = 0, ROPECHECK_QK = 1, ROPECHECK_QKV = 2 };
enum { ROPECHECK_POSITIONS_PER_ROW = 0, ROPECHECK_POSITIONS_SHARED = 1 };
enum {
  ROPECHECK_POSITION_IDS = 0,
  ROPECHECK_POSITION_OFFSETS = 1,
  ROPECHECK_POSITION_IMPLIED = 2 /* The kernel is told none, and counts each sequence from 0. */
};
enum {
  ROPECHECK_BSHD = 0,
  ROPECHECK_BHSD = 1,
  ROPECHECK_SBHD = 2,
  ROPECHECK_THD = 3,
  ROPECHECK_BSD = 4
};
enum { ROPECHECK_STRIDES_ANY = 0, ROPECHECK_STRIDES_UNIT_LAST = 1, ROPECHECK_STRIDES_DENSE = 2 };
enum { ROPECHECK_IN_PLACE_NEVER = 0, ROPECHECK_IN_PLACE_ALWAYS = 1, ROPECHECK_IN_PLACE_MAY = 2 };
enum { ROPECHECK_DEVICE_CPU = 0, ROPECHECK_DEVICE_CUDA = 1 };
enum { ROPECHECK_CONVERTS_QK = 0, ROPECHECK_CONVERTS_K = 1 };
enum {
  ROPECHECK_GAIN_APPLIED = 0,
  ROPECHECK_GAIN_ELSEWHERE =
      1 /* As in the softmax: the kernel must leave it out, and call->gain is 1. */
};
enum {
  ROPECHECK_EMPTY_MAY_REFUSE = 0, /* An error on a call without tokens is only noted. */
  ROPECHECK_EMPTY_REQUIRED = 1,   /* It is a finding. */
  ROPECHECK_EMPTY_NEVER = 2       /* No such call is sent. */
};

/* Fused steps, in the order norm, rotation, scale, conversion, cache write. See docs/fused.md. */
enum {
  ROPECHECK_NORM_NONE = 0,
  ROPECHECK_NORM_RMS = 1,       /* Of each head. */
  ROPECHECK_NORM_RMS_TOKEN = 2, /* Of all the heads of a token, for q and for k. */
  ROPECHECK_NORM_LAYER = 3      /* Of each head. */
};
enum { ROPECHECK_WEIGHT_W = 0, ROPECHECK_WEIGHT_ONE_PLUS_W = 1, ROPECHECK_WEIGHT_NONE = 2 };
enum { ROPECHECK_NORM_BEFORE = 0, ROPECHECK_NORM_AFTER = 1 };
enum { ROPECHECK_NORMS_QK = 0, ROPECHECK_NORMS_Q = 1, ROPECHECK_NORMS_K = 2 };
/* For blocks of B tokens, H heads of D channels, and tiles of x channels or tokens. */
enum {
  ROPECHECK_CACHE_NONE = 0,
  ROPECHECK_CACHE_NHD = 1,     /* [blocks, B, H, D] */
  ROPECHECK_CACHE_HND = 2,     /* [blocks, H, B, D] */
  ROPECHECK_CACHE_FLAT = 3,    /* [slots, H * D] */
  ROPECHECK_CACHE_TILED = 4,   /* K is [blocks, H, D / x, B, x], and V [blocks, H, D, B]. */
  ROPECHECK_CACHE_MLA = 5,     /* [blocks, B, D], of the one key. */
  ROPECHECK_CACHE_SHUFFLED = 6 /* K is tiled, and V [blocks, H, B / x, D, x]. */
};
enum { ROPECHECK_BY_SLOTS = 0, ROPECHECK_BY_BLOCK_TABLE = 1 };
/* What a slot of -1 means. A skipped output may hold anything. */
enum {
  ROPECHECK_PADDING_NONE = 0, /* It is never sent. */
  ROPECHECK_PADDING_SKIP_WRITE = 1,
  ROPECHECK_PADDING_SKIP_K = 2,
  ROPECHECK_PADDING_SKIP_TOKEN = 3
};
enum {
  ROPECHECK_RETURNS_QK = 0,
  ROPECHECK_RETURNS_Q = 1,      /* k exists only in the cache. */
  ROPECHECK_RETURNS_NOTHING = 2 /* So does q, of a kernel that takes no k. */
};
/* A set: the static scales that the kernel applies. Under KV, k_scale and v_scale are one. */
enum {
  ROPECHECK_Q_SCALE = 1,
  ROPECHECK_K_SCALE = 2,
  ROPECHECK_V_SCALE = 4,
  ROPECHECK_KV_SCALE = 8
};
enum { ROPECHECK_SCALE_MULTIPLY = 0, ROPECHECK_SCALE_DIVIDE = 1, ROPECHECK_SCALE_DYNAMIC = 2 };
enum { ROPECHECK_PACKED_NONE = 0, ROPECHECK_PACKED_QKV = 1, ROPECHECK_PACKED_Q_GATE = 2 };
/* A set: the unrotated parts that come in tensors of their own, as in MLA. */
enum { ROPECHECK_Q_NOPE = 1, ROPECHECK_K_NOPE = 2 };
enum {
  ROPECHECK_NOPE_JOINED = 0,   /* q_out and k_out hold both parts, in the spec's order. */
  ROPECHECK_NOPE_SEPARATE = 1, /* The unrotated parts go to q_nope_out and k_nope_out. */
  ROPECHECK_NOPE_NONE = 2      /* They go nowhere, but into a cache. */
};
enum { ROPECHECK_KIND_ROTATION = 0, ROPECHECK_KIND_ATTENTION = 1 };

/* Where tokens are. See docs/positions.md. */
enum {
  ROPECHECK_COORDINATES_WHOLE = 0,
  ROPECHECK_COORDINATES_REAL = 1 /* call->positions is f32, or f64 if the angles are finer. */
};
/* A call holds one rank's share of each sequence, which is cut into equal chunks. */
enum {
  ROPECHECK_SHARDING_NONE = 0,
  ROPECHECK_SHARDING_ZIGZAG = 1,    /* Of 2 * ranks, chunks rank and 2 * ranks - 1 - rank. */
  ROPECHECK_SHARDING_CONTIGUOUS = 2 /* Of as many as ranks, chunk rank. */
};
/* Where cell i of n lies along the last two axes of a grid. Any axis before them counts from 0. */
enum {
  ROPECHECK_GRID_NONE = 0,
  ROPECHECK_GRID_INDEX = 1,      /* i */
  ROPECHECK_GRID_CENTRED = 2,    /* i - ceil(n / 2) */
  ROPECHECK_GRID_NORMALISED = 3, /* (2i + 1) / n - 1 */
  ROPECHECK_GRID_LINSPACE = 4,   /* 2i / (n - 1) - 1, and -1 if n is 1 */
  ROPECHECK_GRID_STRETCHED = 5,  /* i * stop / n */
  ROPECHECK_GRID_CROPPED = 6     /* start + i * (stop - start) / n */
};

/* Laid out as DLPack's DLTensor, so a pointer to it may be cast. `strides` counts elements, is
 * never NULL and never negative, and `byte_offset` is always 0. */
typedef struct ropecheck_tensor {
  void* data;
  struct {
    int32_t type;
    int32_t id;
  } device;
  int32_t ndim;
  struct {
    uint8_t code; /* 0 integer, 2 float, 4 bfloat, 10 e4m3, 12 e5m2. */
    uint8_t bits;
    uint16_t lanes;
  } dtype;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
} ropecheck_tensor;

/* By default, plane i turns by position * base^(-2i / rotary_dim), and the channels from rotary_dim
 * on pass through. The fields after `base` change that only in ways that the plug-in has declared;
 * docs/models.md defines them. In a spec that a plug-in gives, zero is the default of each. */
typedef struct ropecheck_spec {
  size_t struct_size;
  int32_t head_dim;
  int32_t rotary_dim;
  uint32_t pairing;
  double base;

  uint32_t window;     /* ROPECHECK_FRONT or ROPECHECK_TAIL: which channels are rotated. */
  uint32_t sign;       /* Under ROPECHECK_REVERSED, the kernel negates sin. */
  uint32_t axes;       /* ROPECHECK_AXES_... */
  int32_t axis_count;  /* Positions for each token. */
  int32_t sections[4]; /* Planes for each axis of M-RoPE. */
  int64_t max_position_embeddings; /* 0 where nothing depends on it. */

  const char* schedule; /* The family, such as "default" or "yarn". */
  const char* variant;  /* What follows the colon in "yarn:ggml", or "". */
  double factor;
  int64_t original_max_position_embeddings;
  double mixed_b;
  double beta_fast;
  double beta_slow;
  int64_t untruncated;     /* Nonzero: YaRN's `truncate` is false. */
  double attention_factor; /* 0 if not given, as are the four mscales. */
  double attn_factor;
  double mscale;
  double mscale_all_dim;
  double low_freq_factor;
  double high_freq_factor;
  const double* short_factor; /* Each list has rotary_dim / 2 entries, or is NULL. */
  const double* long_factor;
  double short_mscale;
  double long_mscale;
  int64_t moving_planes;
  double scale_base;
  int64_t center;
  const double* frequencies;

  int32_t widths[4];      /* Channels for each of split axes. */
  const int32_t* axis_of; /* Under mapped axes, the axis of each plane; else NULL. */
} ropecheck_spec;

/* Where a callback may say why it declined or failed. */
typedef struct ropecheck_message {
  char text[256];
} ropecheck_message;

/* A tensor that the declaration does not ask for is NULL. Nothing here outlives the call. */
typedef struct ropecheck_call {
  size_t struct_size;
  const ropecheck_spec* spec;
  ropecheck_message* message;

  /* Axes in the declared layout. k and v have their own head count, which divides q's. In place,
   * an output is its input; otherwise all of it must be written, and v_out is a copy of v. */
  const ropecheck_tensor* q;
  const ropecheck_tensor* k;
  const ropecheck_tensor* v;
  const ropecheck_tensor* q_out;
  const ropecheck_tensor* k_out;
  const ropecheck_tensor* v_out;

  /* [batch, tokens], or [all tokens] under ROPECHECK_THD. A spec with several position axes (at
   * most four) puts an axis for them in front. */
  const ropecheck_tensor* positions;
  /* One for each row: token t of row b is at offsets[b] + t. */
  const ropecheck_tensor* offsets;
  /* [rows + 1] under ROPECHECK_THD: where each row's tokens begin. Rows may differ in length. */
  const ropecheck_tensor* cu_seqlens;

  /* f64 [planes]. Their sum is the frequency to 106 bits. */
  const ropecheck_tensor* frequencies;
  const ropecheck_tensor* frequencies_low;
  /* [rows, width] by position, where rows that the call does not name hold NaN; or by token, as
   * `positions` with the width added. cos and sin include the gain. */
  const ropecheck_tensor* angles;
  const ropecheck_tensor* cos;
  const ropecheck_tensor* sin;
  const ropecheck_tensor* table;

  double gain;         /* Multiplies the rotated channels. xPos's gains are not in it. */
  double output_scale; /* Multiplies every channel of an 8-bit output; else 1. */
  int64_t seq_len;     /* The effective sequence length: 1 + the largest position. */
  int32_t inverse;     /* Nonzero: apply the transpose, as a backward pass does. */
  void* stream;        /* The stream to launch on for a device target; else NULL. */

  /* truncate: keep the first `keep` tokens. shift: drop `count` tokens after the first `keep`, and
   * move the later ones down by `count` positions. */
  int64_t keep;
  int64_t count;

  int64_t q_heads;
  int64_t k_heads;

  /* [head_dim], or [heads * head_dim] under ROPECHECK_NORM_RMS_TOKEN. */
  const ropecheck_tensor* q_weight;
  const ropecheck_tensor* k_weight;
  const ropecheck_tensor* q_bias;
  const ropecheck_tensor* k_bias;
  double eps;

  /* Written in place. Only the first axis may have a padded stride. With a cache there is no
   * v_out, and a kernel without k stores q in k_cache. */
  const ropecheck_tensor* k_cache;
  const ropecheck_tensor* v_cache;
  /* Shaped like one axis of `positions`. A token goes to block slot / B, at slot % B. */
  const ropecheck_tensor* slots;
  /* [rows, pages] and [rows]. Token t of row b is number i = cache_lens[b] + t of its sequence, and
   * goes to block block_table[b][i / B], at i % B. */
  const ropecheck_tensor* block_table;
  const ropecheck_tensor* cache_lens;

  /* Of results in 8 bits; else 1. With a cache, k_scale and v_scale are the cache's. */
  double q_scale;
  double k_scale;
  double v_scale;
  /* Dynamic scales, to be written: f32, and shaped like their output with groups in place of
   * channels. Those of a cache are [blocks, B, heads, groups]. */
  const ropecheck_tensor* q_scales;
  const ropecheck_tensor* k_scales;
  const ropecheck_tensor* v_scales;

  /* Shaped like q. gate_out is a copy of gate. */
  const ropecheck_tensor* gate;
  const ropecheck_tensor* gate_out;
  /* The buffer that q, k and v are views of, with their heads in that order; or that q and gate
   * are, with each head of q followed by its gate. */
  const ropecheck_tensor* qkv;
  const ropecheck_tensor* q_gate;
  /* Where `nope` is declared, q and k hold only their rotated channels. */
  const ropecheck_tensor* q_nope;
  const ropecheck_tensor* k_nope;
  const ropecheck_tensor* q_nope_out;
  const ropecheck_tensor* k_nope_out;

  double softmax_scale; /* Of attention: 1 / sqrt(head_dim). */

  /* Under sharding. cu_seqlens, offsets and seq_len are those of the whole sequences. */
  int64_t rank;
  int64_t ranks;
  /* Under `padded_sequences`, where each sequence begins; cu_seqlens then adds up their lengths
   * without the padding, whose results may be anything. */
  const ropecheck_tensor* cu_seqlens_padded;
  /* Integers in the host's memory: a side for each axis, and [2, last two axes] with the starts and
   * then the stops. Each row's tokens run through the grid with the last axis fastest. */
  const ropecheck_tensor* grid;
  const ropecheck_tensor* grid_box;
  /* [batch], on every append: each row of the cache begins with so many tokens of padding, whose
   * results may be anything. The token after them is at position 0. */
  const ropecheck_tensor* left_padding;
} ropecheck_call;

typedef int (*ropecheck_callback)(void* state, const ropecheck_call* call);

typedef struct ropecheck_plugin {
  uint32_t abi_version; /* ROPECHECK_PLUGIN_HEADER sets these two. */
  uint32_t struct_size;

  /* Optional. A target is created from a spec, called, and destroyed. The spec lasts as long. */
  int (*create)(const ropecheck_spec* spec, void** state, ropecheck_message* message);
  void (*destroy)(void* state);

  /* Set `rotate`, or `append` for a cache. By default a cache counts its positions: append rotates
   * q into q_out, and writes all of its keys and values so far, the new ones too, to k_out and
   * v_out. */
  ropecheck_callback rotate;
  ropecheck_callback append;
  ropecheck_callback truncate; /* Optional, for a cache. */
  ropecheck_callback shift;    /* Optional, for a cache. */

  uint32_t pairings;          /* Required. */
  uint32_t dtypes;            /* Default: f32. */
  const char* precision;      /* Default: "framework". See `ropecheck list`. */
  const char* schedules;      /* Names with commas between. Default: "default". */
  const int32_t* head_dims;   /* Ends with 0. Default: every even size to 512. */
  const ropecheck_spec* spec; /* For a kernel fixed to one model. */
  int64_t min_position;
  int64_t max_position; /* Default: 131071. */
  int32_t partial;      /* Nonzero: rotary_dim may be below head_dim. */
  int32_t inverse;      /* Nonzero: call->inverse is honoured. */
  int32_t validates;    /* Nonzero: invalid requests are refused. */
  int32_t tensors;      /* ROPECHECK_Q... */
  int32_t angles;       /* ROPECHECK_FROM_... */
  uint32_t table_dtype; /* A set. Default: the data's; for angles, at least f32. */
  int32_t table_layout;
  int32_t positions;     /* ROPECHECK_POSITIONS_... */
  int32_t position_form; /* ROPECHECK_POSITION_... */
  int32_t index_bits;    /* Of positions, offsets and cu_seqlens: 64 (default) or 32. */
  int32_t layout;
  int32_t strides;
  int32_t alignment; /* Bytes; buffers start on it and padding is a multiple of it. Default: 1. */
  int32_t in_place;
  int32_t device;
  uint32_t windows;       /* Default: ROPECHECK_FRONT. */
  uint32_t signs;         /* Default: ROPECHECK_FORWARD. */
  uint32_t axes;          /* Default: ROPECHECK_AXES_SINGLE. */
  uint32_t output_dtypes; /* Default: ROPECHECK_DATA. */
  int32_t converts;       /* The outputs that get those types: ROPECHECK_CONVERTS_... */
  const char* versions;   /* Of the kernel and its libraries, for reports. */

  /* Calls stay within these. Under ROPECHECK_THD, tokens count over all rows. Default: no limit. */
  int64_t max_batch;
  int64_t max_tokens;
  int64_t max_heads;
  int64_t token_multiple;
  int32_t empty; /* ROPECHECK_EMPTY_... */

  int32_t gain; /* ROPECHECK_GAIN_... */

  /* Optional, and called once after loading. An error says that the kernel cannot run on this
   * machine, as with a driver that is too old: the run then ends unjudged, with no finding. */
  int (*prepare)(ropecheck_message* message);

  const int32_t* rotary_dims; /* Ends with 0. Default: any that `partial` allows. */
  int32_t shared_key;         /* Nonzero: k has one head. */

  int32_t norm;        /* ROPECHECK_NORM_NONE... */
  int32_t norm_weight; /* ROPECHECK_WEIGHT_... */
  int32_t norm_order;  /* ROPECHECK_NORM_BEFORE or _AFTER. */
  int32_t norms;       /* ROPECHECK_NORMS_... */
  int32_t norm_bias;   /* Nonzero: a LayerNorm adds q_bias and k_bias. */
  int32_t f32_weights; /* Nonzero: weights and biases are f32, whatever the data's type. */
  double eps;          /* For a kernel that has it built in. Default: it varies. */

  int32_t cache_layout;       /* ROPECHECK_CACHE_... */
  int32_t cache_addressing;   /* ROPECHECK_BY_... */
  int32_t padding_slots;      /* ROPECHECK_PADDING_... */
  int32_t returns;            /* ROPECHECK_RETURNS_... */
  const int32_t* block_sizes; /* Ends with 0. Default: any. */
  uint32_t cache_dtypes;      /* A set. Default: ROPECHECK_DATA. */

  uint32_t scales;            /* A set of ROPECHECK_Q_SCALE and the like. */
  int32_t scale_mode;         /* ROPECHECK_SCALE_... */
  int32_t scale_group;        /* Channels to a dynamic scale. Default: a head. */
  int32_t scale_power_of_two; /* Nonzero: a dynamic scale is raised to one. */
  double scale_floor;         /* A group's largest value may be raised to this. Default: 1e-4. */

  int32_t gate;         /* Nonzero: the kernel copies call->gate. */
  int32_t packed;       /* ROPECHECK_PACKED_... */
  uint32_t nope;        /* A set of ROPECHECK_Q_NOPE and ROPECHECK_K_NOPE. */
  int32_t nope_outputs; /* ROPECHECK_NOPE_... */

  /* Under ROPECHECK_KIND_ATTENTION, q_out is causal softmax(q k^T softmax_scale) v, of the rotated
   * q and k, and there is no other output. With `append`, earlier calls' tokens count too. */
  int32_t kind;

  /* Positions; see docs/positions.md. */
  const int32_t* axis_counts; /* Of chunked, split and mapped axes; ends with 0. Default: 3. */
  int32_t coordinates;        /* ROPECHECK_COORDINATES_... */
  int32_t sharding;           /* ROPECHECK_SHARDING_... */
  int32_t padded_sequences;   /* Nonzero: it takes cu_seqlens_padded. */
  int32_t grid_coordinates;   /* ROPECHECK_GRID_...: it takes call->grid, and no positions. */
  int32_t prefix_tokens;      /* Before the cells; they are not rotated. */
  int32_t grid_text;   /* Nonzero: text follows, from one past the largest height or width. */
  double grid_scale;   /* Multiplies every coordinate. Default: 1. */
  int32_t table_heads; /* Nonzero: cos and sin have the axes of q, and differ by head. */

  /* For a cache. `evict` is optional: it drops `count` tokens after the first `keep`, and every
   * position stays as it is. */
  int32_t given_positions; /* Nonzero: append is handed call->positions. */
  ropecheck_callback evict;
  int32_t left_padding;   /* Nonzero: append is handed call->left_padding. */
  int32_t sliding_window; /* If not 0, append returns this less 1 earlier tokens at most. */

  int32_t built_once; /* Nonzero: `create` is slow, so an instance serves many cases of its spec. */
} ropecheck_plugin;

#define ROPECHECK_PLUGIN_HEADER \
  .abi_version = ROPECHECK_ABI_VERSION, .struct_size = sizeof(ropecheck_plugin)

/* The one exported symbol. Its result must stay valid while the library is loaded. */
__attribute__((visibility("default"))) const ropecheck_plugin* ropecheck_entry(void);

/* One of ROPECHECK_F64 to ROPECHECK_E5M2. */
static inline uint32_t ropecheck_dtype(const ropecheck_tensor* tensor) {
  if (tensor->dtype.code == 4) return ROPECHECK_BF16;
  if (tensor->dtype.bits == 8) return tensor->dtype.code == 10 ? ROPECHECK_E4M3 : ROPECHECK_E5M2;
  if (tensor->dtype.bits == 16) return ROPECHECK_F16;
  return tensor->dtype.bits == 32 ? ROPECHECK_F32 : ROPECHECK_F64;
}

/* The address of an element. Indices beyond the tensor's rank are ignored. */
static inline void* ropecheck_at(const ropecheck_tensor* tensor, int64_t i, int64_t j, int64_t k,
                                 int64_t l) {
  const int64_t index[4] = {i, j, k, l};
  int64_t offset = 0;
  for (int32_t axis = 0; axis < tensor->ndim && axis < 4; ++axis) {
    offset += index[axis] * tensor->strides[axis];
  }
  return (char*)tensor->data + offset * (tensor->dtype.bits / 8);
}

/* An element of positions, offsets or cu_seqlens. */
static inline int64_t ropecheck_index_at(const ropecheck_tensor* tensor, int64_t i, int64_t j) {
  const void* element = ropecheck_at(tensor, i, j, 0, 0);
  return tensor->dtype.bits == 32 ? *(const int32_t*)element : *(const int64_t*)element;
}

/* return ropecheck_say(call->message, ROPECHECK_UNSUPPORTED, "more than 64 heads"); */
static inline int ropecheck_say(ropecheck_message* message, int status, const char* text) {
  size_t length = 0;
  for (; length + 1 < sizeof message->text && text[length] != '\0'; ++length) {
    message->text[length] = text[length];
  }
  message->text[length] = '\0';
  return status;
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
