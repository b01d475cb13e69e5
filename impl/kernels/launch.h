/* The arguments of a GPU launch, in the C that OpenCL and C++ share. Int is 64 bits, signed. */
/* NOLINTBEGIN(modernize-*) */
enum { kHeadsPerThread = 4, kThreadsPerBlock = 256 };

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
/* NOLINTEND(modernize-*) */
