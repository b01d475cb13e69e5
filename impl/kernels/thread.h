/* What one GPU thread of the rotation does, in the C that OpenCL and C++ share. It follows
 * turning.h. */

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
    const Int channel = unrotated_channel(&launch, slot);
    for (int h = 0; h < kHeadsPerThread && h < heads; ++h) {
      store_packet(y + h * side.output_strides[2] + channel * side.output_strides[3],
                   load_packet(x + h * side.input_strides[2] + channel * side.input_strides[3]));
    }
    return;
  }

  const Int channels[2] = {launch.first_channel + packet_start(slot, 0, launch.planes),
                           launch.first_channel + packet_start(slot, 1, launch.planes)};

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
  turns_of_chunk(&launch, slot, planes, own, cosines, sines);

  UNROLLED
  for (int h = 0; h < kHeadsPerThread; ++h) {
    if (h >= heads) break;
    float values[2 * kWidth];
    unpack(packets[h][0], values);
    unpack(packets[h][1], values + kWidth);
    turn_chunk(values, cosines, sines);
    GLOBAL Element* out = y + h * side.output_strides[2];
    store_packet(out + channels[0] * side.output_strides[3], pack(values));
    store_packet(out + channels[1] * side.output_strides[3], pack(values + kWidth));
  }
}
