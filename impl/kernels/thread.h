/* What one GPU thread does, in the C that OpenCL and C++ share. Whoever includes this defines:
 *   FUNCTION, GLOBAL, UNROLLED   a function's qualifiers, the address space, a pragma
 *   Int, Phase, Word             signed and unsigned 64 bits, and unsigned 32
 *   Element, Packet, kWidth      a stored number, and kWidth of them that move as one
 *   kInterleaved, fused(a, b, c), load_packet, store_packet, unpack, pack */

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

/* `planes` holds three words for each plane, as ropecheck_plane does. */
FUNCTION void run_thread(Int thread, const Launch launch, GLOBAL const Phase* planes,
                         GLOBAL const Int* positions, GLOBAL const Element* q,
                         GLOBAL Element* q_out, GLOBAL const Element* k, GLOBAL Element* k_out) {
  if (thread >= launch.threads) return;
  const Int slot = thread % launch.slots;
  const Int group = thread / launch.slots % launch.groups;
  const Int token = thread / launch.slots / launch.groups % launch.tokens;
  const Int row = thread / launch.slots / launch.groups / launch.tokens;

  const bool is_key = group >= launch.q_groups;
  Side side = launch.q;
  if (is_key) side = launch.k;
  const Int head = (is_key ? group - launch.q_groups : group) * kHeadsPerThread;
  const Int heads = side.heads - head;
  GLOBAL const Element* x = (is_key ? k : q) + side.input_offset + row * side.input_strides[0] +
                            token * side.input_strides[1] + head * side.input_strides[2];
  GLOBAL Element* y = (is_key ? k_out : q_out) + side.output_offset + row * side.output_strides[0] +
                      token * side.output_strides[1] + head * side.output_strides[2];

  if (slot >= launch.chunks) {
    const Int rest = (slot - launch.chunks) * kWidth;
    const Int channel = rest < launch.first_channel ? rest : rest + 2 * launch.planes;
    for (int h = 0; h < kHeadsPerThread && h < heads; ++h) {
      store_packet(y + h * side.output_strides[2] + channel * side.output_strides[3],
                   load_packet(x + h * side.input_strides[2] + channel * side.input_strides[3]));
    }
    return;
  }

  /* Neighbouring threads take neighbouring packets, under either pairing. */
  const bool adjacent = kInterleaved && kWidth == 1;
  const Int front = adjacent ? 2 * slot : slot * kWidth;
  const Int back = front + (adjacent ? 1 : launch.planes);
  const Int channels[2] = {launch.first_channel + front, launch.first_channel + back};

  /* All loads come first: they overlap the trigonometry, and no store can be moved past them. */
  Packet packets[kHeadsPerThread][2];
  UNROLLED
  for (int i = 0; i < 2 * kHeadsPerThread; ++i) {
    if (i / 2 < heads)
      packets[i / 2][i % 2] =
          load_packet(x + i / 2 * side.input_strides[2] + channels[i % 2] * side.input_strides[3]);
  }

  float cosines[kWidth];
  float sines[kWidth];
  GLOBAL const Int* own =
      positions + row * launch.position_strides[1] + token * launch.position_strides[2];
  UNROLLED
  for (int n = 0; n < kWidth; ++n) {
    const Int channel = first_of(n) < kWidth ? front + first_of(n) : back + first_of(n) - kWidth;
    GLOBAL const Phase* plane = planes + 3 * (kInterleaved ? channel / 2 : channel);
    const Int position = own[(Int)plane[2] * launch.position_strides[0]];
    turn_of(plane[0], launch.sign * position, launch.gain, &cosines[n], &sines[n]);
  }

  UNROLLED
  for (int h = 0; h < kHeadsPerThread; ++h) {
    if (h >= heads) break;
    float values[2 * kWidth];
    unpack(packets[h][0], values);
    unpack(packets[h][1], values + kWidth);
    UNROLLED
    for (int n = 0; n < kWidth; ++n) {
      const float x0 = values[first_of(n)];
      const float x1 = values[second_of(n)];
      values[first_of(n)] = fused(-x1, sines[n], x0 * cosines[n]);
      values[second_of(n)] = fused(x0, sines[n], x1 * cosines[n]);
    }
    GLOBAL Element* out = y + h * side.output_strides[2];
    store_packet(out + channels[0] * side.output_strides[3], pack(values));
    store_packet(out + channels[1] * side.output_strides[3], pack(values + kWidth));
  }
}
