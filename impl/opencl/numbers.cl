/* What turning.h needs, in OpenCL C 1.2. The build options give DTYPE, kWidth and kInterleaved. */
#pragma OPENCL FP_CONTRACT OFF
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define UNROLLED _Pragma("unroll")
#define fused fma
#define reciprocal_root rsqrt
#define F32 2
#define F16 4

typedef long Int;
typedef ulong Phase;
typedef uint Word;

/* Elements move as integers, so that copies keep every bit. */
#if DTYPE == F32
typedef uint Element;
#else
typedef ushort Element;
#endif
typedef struct {
  Element elements[kWidth];
} Packet;

FUNCTION Packet load_packet(GLOBAL const Element* x) {
  Packet packet;
#if kWidth == 8
  vstore8(vload8(0, x), 0, packet.elements);
#elif kWidth == 4
  vstore4(vload4(0, x), 0, packet.elements);
#else
  packet.elements[0] = *x;
#endif
  return packet;
}

FUNCTION void store_packet(GLOBAL Element* y, Packet packet) {
#if kWidth == 8
  vstore8(vload8(0, packet.elements), 0, y);
#elif kWidth == 4
  vstore4(vload4(0, packet.elements), 0, y);
#else
  *y = packet.elements[0];
#endif
}

FUNCTION void unpack(Packet packet, float* values) {
  for (int i = 0; i < kWidth; ++i) {
#if DTYPE == F32
    values[i] = as_float(packet.elements[i]);
#elif DTYPE == F16
    values[i] = vload_half(i, (const half*)packet.elements);
#else
    values[i] = as_float((uint)packet.elements[i] << 16);
#endif
  }
}

/* To nearest even. */
FUNCTION Packet pack(const float* values) {
  Packet packet;
  for (int i = 0; i < kWidth; ++i) {
    const uint bits = as_uint(values[i]);
#if DTYPE == F32
    packet.elements[i] = bits;
#elif DTYPE == F16
    vstore_half_rte(values[i], i, (half*)packet.elements);
#else
    packet.elements[i] = isnan(values[i]) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
  }
  return packet;
}
