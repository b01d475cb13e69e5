/* How a GPU thread rotates two packets, in the C that OpenCL and C++ share. Whoever includes this
 * and the threads that use it defines:
 *   FUNCTION, UNROLLED           a function's qualifiers, and a pragma
 *   GLOBAL, LOCAL                the address spaces of the device and of a block
 *   Int, Phase, Word             signed and unsigned 64 bits, and unsigned 32
 *   Element, Packet, kWidth      a stored number, and kWidth of them that move as one
 *   kInterleaved, fused(a, b, c), reciprocal_root, load_packet, store_packet, unpack, pack */

/* The phase is position * step in wrapping integers, which reduces the angle exactly. What is left,
 * within an eighth of a turn, takes Taylor's series: the first term left out is below u / 16. */
FUNCTION void turn_of(Phase step, Int position, float gain, float* cosine, float* sine) {
  const Word phase = (Word)(step * (Phase)position >> 32);
  const float r = (float)(int)(phase << 2) * (3.14159265358979F / 8 / 1073741824.0F);
  const float r2 = r * r;
  float even = fused(-1.0F / 3628800, r2, 1.0F / 40320);
  float odd = fused(-1.0F / 39916800, r2, 1.0F / 362880);
  even = fused(fused(fused(fused(even, r2, -1.0F / 720), r2, 1.0F / 24), r2, -0.5F), r2, 1);
  odd = fused(fused(fused(odd, r2, -1.0F / 5040), r2, 1.0F / 120), r2, -1.0F / 6);
  odd = fused(r * r2, odd, r);

  const Word quadrant = (phase + (1U << 29)) >> 30;
  const float factor = quadrant >= 2 ? -gain : gain;
  *cosine = factor * (quadrant % 2 == 0 ? even : -odd);
  *sine = factor * (quadrant % 2 == 0 ? odd : even);
}

/* Plane n of a thread, among the 2 kWidth numbers of its two packets. */
FUNCTION int first_of(int n) { return kInterleaved ? 2 * n : n; }
FUNCTION int second_of(int n) { return kInterleaved ? 2 * n + 1 : n + kWidth; }

/* Where packet 0 or 1 of a chunk begins, among the rotated channels. Neighbouring threads take
 * neighbouring packets, under either pairing. */
FUNCTION Int packet_start(Int chunk, int packet, Int plane_count) {
  return kInterleaved && kWidth == 1 ? 2 * chunk + packet : chunk * kWidth + packet * plane_count;
}

/* The first channel of the packet that a slot past the chunks stands for. */
FUNCTION Int unrotated_channel(const Launch* launch, Int slot) {
  const Int rest = (slot - launch->chunks) * kWidth;
  return rest < launch->first_channel ? rest : rest + 2 * launch->planes;
}

/* `planes` holds three words for each plane, as ropecheck_plane does. `positions` points at the
 * token's first axis. */
FUNCTION void turns_of_chunk(const Launch* launch, Int chunk, GLOBAL const Phase* planes,
                             GLOBAL const Int* positions, float* cosines, float* sines) {
  UNROLLED
  for (int n = 0; n < kWidth; ++n) {
    const Int channel =
        packet_start(chunk, first_of(n) / kWidth, launch->planes) + first_of(n) % kWidth;
    GLOBAL const Phase* plane = planes + 3 * (kInterleaved ? channel / 2 : channel);
    const Int position = positions[(Int)plane[2] * launch->position_strides[0]];
    turn_of(plane[0], launch->sign * position, launch->gain, &cosines[n], &sines[n]);
  }
}

FUNCTION void turn_chunk(float* values, const float* cosines, const float* sines) {
  UNROLLED
  for (int n = 0; n < kWidth; ++n) {
    const float x0 = values[first_of(n)];
    const float x1 = values[second_of(n)];
    values[first_of(n)] = fused(-x1, sines[n], x0 * cosines[n]);
    values[second_of(n)] = fused(x0, sines[n], x1 * cosines[n]);
  }
}
