/* ropecheck's own RoPE kernels, for use in other programs: C99. docs/kernels.md is the manual.
 * Their error does not grow with the position. Each call that returns an int gives ROPECHECK_OK, or
 * ROPECHECK_ERROR with a reason in `message`, which may be NULL. */
#ifndef ROPECHECK_KERNELS_H
#define ROPECHECK_KERNELS_H

/* NOLINTBEGIN(modernize-*) */
#include "ropecheck.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A frequency as a 128-bit fraction of a turn per position, and which of a token's positions it
 * turns by. */
typedef struct ropecheck_plane {
  uint64_t step_high;
  uint64_t step_low;
  int64_t axis;
} ropecheck_plane;

/* [batch, tokens, heads, head_dim]. Offsets and strides count elements, and are not negative. The
 * output may be the input, and must not overlap it otherwise. */
typedef struct ropecheck_heads {
  int64_t heads;
  const void* input;
  void* output;
  int64_t input_strides[4];
  int64_t output_strides[4];
  int64_t input_offset;
  int64_t output_offset;
} ropecheck_heads;

/* Pointers are the host's for the CPU and the device's for CUDA. For OpenCL each is a cl_mem. */
typedef struct ropecheck_rotation {
  size_t struct_size;
  uint32_t dtype;   /* ROPECHECK_F32, _F16 or _BF16; on the CPU also _F64. */
  uint32_t pairing; /* ROPECHECK_HALF or ROPECHECK_INTERLEAVED. */
  int64_t batch;
  int64_t tokens;
  int32_t head_dim;
  int32_t rotary_dim;
  int32_t first_channel; /* Of those that are rotated. The others are copied. */
  int32_t inverse;       /* Nonzero: apply the transpose. */
  double gain;           /* 0 stands for 1. */
  const ropecheck_plane* planes;
  const int64_t* positions; /* [axes, batch, tokens], each within 2^31 of 0. */
  int64_t position_strides[3];
  ropecheck_heads q;
  ropecheck_heads k; /* It may have no heads. */
} ropecheck_rotation;

/* [blocks, block_size, k's heads, head_dim], in any order in memory: NHD and HND differ only in
 * their strides, and a flat cache has blocks of one token. */
typedef struct ropecheck_paged_cache {
  void* data;
  int64_t strides[4];
  int64_t offset;
} ropecheck_paged_cache;

/* In one pass: each head x of q and k becomes x (weight_bias + weight) / sqrt(mean(x^2) + eps), and
 * is then rotated and written to its output. k and V also go to their token's slot in the caches.
 * The arithmetic is f32, and only results are rounded to the rotation's dtype, which is f32, f16 or
 * bf16. Weights, V and caches have that dtype too. The caches must overlap nothing. If k has no
 * heads, k_weight and the fields from `v` on may be zero. */
typedef struct ropecheck_fused {
  size_t struct_size;
  const ropecheck_rotation* rotation; /* In the host's memory. Unrotated channels are normed too. */
  const void* q_weight;               /* [head_dim], dense. */
  const void* k_weight;
  double weight_bias; /* 0 or 1. */
  double eps;
  const void* v; /* Shaped like k. It keeps its bits. */
  int64_t v_strides[4];
  int64_t v_offset;
  ropecheck_paged_cache k_cache;
  ropecheck_paged_cache v_cache;
  int64_t blocks;
  int64_t block_size;
  /* [batch, tokens]. A token goes to block slot / block_size, at slot % block_size, and no two may
   * go to one place. A slot that is negative or past the last block skips only the cache write. */
  const int64_t* slots;
  int64_t slot_strides[2];
} ropecheck_fused;

/* ropecheck::frequencies. For each of the rotary_dim / 2 planes of a call whose largest position is
 * length - 1: the signed frequency in radians, as the sum of two doubles, and the axis. Any of the
 * four results may be NULL. xPos is refused, as its gain is not one number. */
int ropecheck_frequencies(const ropecheck_spec* spec, int64_t length, double* frequencies,
                          double* frequencies_low, int32_t* axes, double* gain,
                          ropecheck_message* message);

/* In each kernel's library. `frequencies_low` and `axes` may be NULL, for zeros. */
void ropecheck_make_planes(int32_t count, const double* frequencies, const double* frequencies_low,
                           const int32_t* axes, ropecheck_plane* planes);

/* ropecheck::cpu. Large inputs use up to `threads` threads, which then sleep until the calling
 * thread needs them again or ends. */
int ropecheck_cpu_rotate(const ropecheck_rotation* rotation, int threads,
                         ropecheck_message* message);
int ropecheck_cpu_fused(const ropecheck_fused* fused, int threads, ropecheck_message* message);

/* ropecheck::cuda. One launch on the cudaStream_t; it neither allocates nor waits. */
int ropecheck_cuda_rotate(const ropecheck_rotation* rotation, void* stream,
                          ropecheck_message* message);
int ropecheck_cuda_fused(const ropecheck_fused* fused, void* stream, ropecheck_message* message);

/* ropecheck::opencl. It keeps the programs that it builds for one cl_command_queue, and serves one
 * thread at a time. Work is enqueued, and not waited for. */
typedef struct ropecheck_opencl ropecheck_opencl;
int ropecheck_opencl_create(void* queue, ropecheck_opencl** created, ropecheck_message* message);
int ropecheck_opencl_rotate(ropecheck_opencl* opencl, const ropecheck_rotation* rotation,
                            ropecheck_message* message);
int ropecheck_opencl_fused(ropecheck_opencl* opencl, const ropecheck_fused* fused,
                           ropecheck_message* message);
void ropecheck_opencl_destroy(ropecheck_opencl* opencl);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
