/* The arguments of a GPU launch, in the C that OpenCL and C++ share. Int is 64 bits, signed. */
/* NOLINTBEGIN(modernize-*) */
enum { kHeadsPerThread = 4, kThreadsPerBlock = 256 };
/* The fused kernel holds its heads across a barrier, and four would take too many registers. */
enum { kHeadsPerTeam = 2, kLargestTeam = 32 };

typedef struct {
  Int heads;
  Int input_strides[4];
  Int output_strides[4];
  Int input_offset;
  Int output_offset;
} Side;

/* A thread takes one slot of up to kHeadsPerThread heads of one token. The first `chunks` slots are
 * two packets of rotated channels each, and the others one packet of channels to copy. */
typedef struct {
  Side q;
  Side k;
  Int threads;
  Int slots;
  Int chunks;
  Int groups; /* Of heads: q's, and then k's. */
  Int q_groups;
  Int tokens;
  Int planes;
  Int first_channel;
  Int position_strides[3];
  Int sign;
  float gain;
  float unused;
} Launch;

typedef struct {
  Int strides[4];
  Int offset;
} Strided;

/* A team of neighbouring threads takes up to kHeadsPerTeam heads of one token, and its members
 * take their slots in turn. The groups of heads are q's, then k's, then V's. */
typedef struct {
  Launch rotation;
  Strided v;
  Strided k_cache;
  Strided v_cache;
  Int k_groups;
  Int team_size; /* A power of two, which divides the size of a block of threads. */
  Int laps;      /* The most slots that a member takes. */
  Int is_dense;  /* Nonzero: packets move whole. Else they are gathered and scattered. */
  Int cache_block_size;
  Int cache_capacity;
  Int cache_slot_strides[2];
  float weight_bias;
  float eps;
  float reciprocal_head_dim;
  float unused;
} FusedLaunch;
/* NOLINTEND(modernize-*) */
