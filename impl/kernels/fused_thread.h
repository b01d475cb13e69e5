/* What one GPU thread of the fused kernel does, in the C that OpenCL and C++ share. It follows
 * turning.h. Each thread of a block calls begin_fused, waits at a barrier, and calls finish_fused.
 * A thread writes only the channels that it has read, so a call may be in place. */
/* NOLINTBEGIN(modernize-use-using) */

typedef struct {
  GLOBAL const Phase* planes;
  GLOBAL const Int* positions;
  GLOBAL const Element* q;
  GLOBAL Element* q_out;
  GLOBAL const Element* k;
  GLOBAL Element* k_out;
  GLOBAL const Element* q_weight;
  GLOBAL const Element* k_weight;
  GLOBAL const Element* v;
  GLOBAL Element* k_cache;
  GLOBAL Element* v_cache;
  GLOBAL const Int* cache_slots;
} Buffers;

/* Where a group of heads lies in its buffer, in elements. */
typedef struct {
  Int start;
  Int head_stride;
  Int channel_stride;
} Place;

/* What a thread keeps across the barrier. */
typedef struct {
  int heads; /* 0 if the thread has nothing left to do. */
  int member;
  bool is_key;
  bool is_cached;
  Int row;
  Int token;
  Place input;
  Place output;
  Place cache;
  Packet held[kHeadsPerTeam][2];
} Share;
/* NOLINTEND(modernize-use-using) */

FUNCTION Place place_of(const Int* strides, Int offset, Int outer, Int inner, Int head) {
  const Place place = {offset + outer * strides[0] + inner * strides[1] + head * strides[2],
                       strides[2], strides[3]};
  return place;
}

FUNCTION Packet read_packet(const FusedLaunch* launch, GLOBAL const Element* buffer, Place place,
                            int head, Int channel) {
  GLOBAL const Element* x = buffer + place.start + head * place.head_stride;
  if (launch->is_dense != 0) return load_packet(x + channel);
  Packet packet;
  UNROLLED
  for (int i = 0; i < kWidth; ++i) packet.elements[i] = x[(channel + i) * place.channel_stride];
  return packet;
}

FUNCTION void write_packet(const FusedLaunch* launch, GLOBAL Element* buffer, Place place, int head,
                           Int channel, Packet packet) {
  GLOBAL Element* y = buffer + place.start + head * place.head_stride;
  if (launch->is_dense != 0) {
    store_packet(y + channel, packet);
    return;
  }
  UNROLLED
  for (int i = 0; i < kWidth; ++i) y[(channel + i) * place.channel_stride] = packet.elements[i];
}

FUNCTION int packets_in(const Launch* launch, Int slot) { return slot < launch->chunks ? 2 : 1; }

FUNCTION Int channel_of(const Launch* launch, Int slot, int packet) {
  return slot < launch->chunks ? launch->first_channel + packet_start(slot, packet, launch->planes)
                               : unrotated_channel(launch, slot);
}

/* Loads a slot of each head. Nothing lies between the loads, so they overlap. */
FUNCTION void hold(const FusedLaunch* launch, GLOBAL const Element* buffer, Int slot,
                   Share* share) {
  UNROLLED
  for (int i = 0; i < 2 * kHeadsPerTeam; ++i) {
    if (i / 2 < share->heads && i % 2 < packets_in(&launch->rotation, slot))
      share->held[i / 2][i % 2] = read_packet(launch, buffer, share->input, i / 2,
                                              channel_of(&launch->rotation, slot, i % 2));
  }
}

FUNCTION void copy_values(const FusedLaunch* launch, const Buffers* buffers, Share* share) {
  for (Int lap = 0; lap < launch->laps; ++lap) {
    const Int slot = share->member + lap * launch->team_size;
    if (slot >= launch->rotation.slots) break;
    hold(launch, buffers->v, slot, share);
    UNROLLED
    for (int i = 0; i < 2 * kHeadsPerTeam; ++i) {
      if (i / 2 < share->heads && i % 2 < packets_in(&launch->rotation, slot))
        write_packet(launch, buffers->v_cache, share->cache, i / 2,
                     channel_of(&launch->rotation, slot, i % 2), share->held[i / 2][i % 2]);
    }
  }
}

/* Fills in which heads the thread has a share of, and where they go. True if they are V's. */
FUNCTION bool find_share(Int thread, const FusedLaunch* launch, const Buffers* buffers,
                         Share* share) {
  const Launch* rotation = &launch->rotation;
  const Int team = thread / launch->team_size;
  const Int group = team % rotation->groups;
  const Int token = team / rotation->groups % rotation->tokens;
  const Int row = team / rotation->groups / rotation->tokens;
  const bool is_query = group < rotation->q_groups;
  const bool is_value = group >= rotation->q_groups + launch->k_groups;
  const Int head = kHeadsPerTeam * (group - (is_query ? 0 : rotation->q_groups) -
                                    (is_value ? launch->k_groups : 0));
  Side side = rotation->k;
  if (is_query) side = rotation->q;
  Strided cache = launch->k_cache;
  if (is_value) cache = launch->v_cache;
  const Int cache_slot = is_query ? -1
                                  : buffers->cache_slots[row * launch->cache_slot_strides[0] +
                                                         token * launch->cache_slot_strides[1]];

  share->heads = (int)(side.heads - head < kHeadsPerTeam ? side.heads - head : (Int)kHeadsPerTeam);
  share->member = (int)(thread % launch->team_size);
  share->is_key = !is_query && !is_value;
  share->is_cached = cache_slot >= 0 && cache_slot < launch->cache_capacity;
  share->row = row;
  share->token = token;
  share->input = is_value ? place_of(launch->v.strides, launch->v.offset, row, token, head)
                          : place_of(side.input_strides, side.input_offset, row, token, head);
  share->output = place_of(side.output_strides, side.output_offset, row, token, head);
  if (share->is_cached)
    share->cache = place_of(cache.strides, cache.offset, cache_slot / launch->cache_block_size,
                            cache_slot % launch->cache_block_size, head);
  return is_value;
}

/* Copies V, or else leaves the thread's sum of squares for head h in sums[h * kThreadsPerBlock].
 * `sums` points at the thread's own entry in the block's array. */
FUNCTION void begin_fused(Int thread, const FusedLaunch* launch, const Buffers* buffers,
                          LOCAL float* sums, Share* share) {
  share->heads = 0;
  if (thread >= launch->rotation.threads) return;
  if (find_share(thread, launch, buffers, share)) {
    if (share->is_cached) copy_values(launch, buffers, share);
    share->heads = 0;
    return;
  }
  float squares[kHeadsPerTeam] = {0};
  for (Int lap = 0; lap < launch->laps; ++lap) {
    const Int slot = share->member + lap * launch->team_size;
    if (slot >= launch->rotation.slots) break;
    hold(launch, share->is_key ? buffers->k : buffers->q, slot, share);
    UNROLLED
    for (int i = 0; i < 2 * kHeadsPerTeam; ++i) {
      if (i / 2 >= share->heads || i % 2 >= packets_in(&launch->rotation, slot)) continue;
      float values[kWidth];
      unpack(share->held[i / 2][i % 2], values);
      UNROLLED
      for (int n = 0; n < kWidth; ++n) squares[i / 2] = fused(values[n], values[n], squares[i / 2]);
    }
  }
  UNROLLED
  for (int h = 0; h < kHeadsPerTeam; ++h) sums[h * kThreadsPerBlock] = squares[h];
}

/* Norms, rotates and writes the slot that is held. Its angles and weights serve all the heads. */
FUNCTION void write_held(const FusedLaunch* launch, const Buffers* buffers, Int slot,
                         const Share* share, const float* roots) {
  const Launch* rotation = &launch->rotation;
  const int packets = packets_in(rotation, slot);
  const Place weights = {0, 0, 1};
  float factors[2 * kWidth] = {0};
  UNROLLED
  for (int p = 0; p < 2; ++p) {
    if (p < packets)
      unpack(read_packet(launch, share->is_key ? buffers->k_weight : buffers->q_weight, weights, 0,
                         channel_of(rotation, slot, p)),
             factors + p * kWidth);
  }
  float cosines[kWidth] = {0};
  float sines[kWidth] = {0};
  if (packets == 2)
    turns_of_chunk(rotation, slot, buffers->planes,
                   buffers->positions + share->row * rotation->position_strides[1] +
                       share->token * rotation->position_strides[2],
                   cosines, sines);

  UNROLLED
  for (int h = 0; h < kHeadsPerTeam; ++h) {
    if (h >= share->heads) break;
    float values[2 * kWidth] = {0};
    unpack(share->held[h][0], values);
    if (packets == 2) unpack(share->held[h][1], values + kWidth);
    UNROLLED
    for (int n = 0; n < 2 * kWidth; ++n)
      values[n] = values[n] * roots[h] * (launch->weight_bias + factors[n]);
    if (packets == 2) turn_chunk(values, cosines, sines);
    UNROLLED
    for (int p = 0; p < 2; ++p) {
      if (p >= packets) break;
      const Int channel = channel_of(rotation, slot, p);
      const Packet result = pack(values + p * kWidth);
      write_packet(launch, share->is_key ? buffers->k_out : buffers->q_out, share->output, h,
                   channel, result);
      if (share->is_cached)
        write_packet(launch, buffers->k_cache, share->cache, h, channel, result);
    }
  }
}

/* Every member adds its team's sums in the same order, so a head has one factor. */
FUNCTION void finish_fused(const FusedLaunch* launch, const Buffers* buffers,
                           LOCAL const float* sums, Share* share) {
  if (share->heads == 0) return;
  float roots[kHeadsPerTeam] = {0};
  for (int member = 0; member < launch->team_size; ++member) {
    UNROLLED
    for (int h = 0; h < kHeadsPerTeam; ++h)
      roots[h] += sums[h * kThreadsPerBlock + member - share->member];
  }
  UNROLLED
  for (int h = 0; h < kHeadsPerTeam; ++h)
    roots[h] = reciprocal_root(fused(roots[h], launch->reciprocal_head_dim, launch->eps));

  /* The last lap's slot is still held. Only those of earlier laps are read again. */
  for (Int lap = launch->laps - 1; lap >= 0; --lap) {
    const Int slot = share->member + lap * launch->team_size;
    if (slot >= launch->rotation.slots) continue;
    if (lap + 1 < launch->laps) hold(launch, share->is_key ? buffers->k : buffers->q, slot, share);
    write_held(launch, buffers, slot, share, roots);
  }
}
