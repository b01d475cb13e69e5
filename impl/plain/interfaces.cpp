// A correct kernel for each way of being called.
#include <array>

#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

void declare_table(ropecheck_plugin& plugin, int form, int table_layout) {
  plugin.angles = form;
  plugin.table_layout = table_layout;
  plugin.min_position = 0;
  plugin.max_position = 131071;
}

struct Table : FrameworkKernel {
  static void declare(ropecheck_plugin& plugin) {
    declare_table(plugin, ROPECHECK_FROM_TABLE, ROPECHECK_TABLE_CONCAT);
    plugin.precision = "framework";
    plugin.table_dtype = ROPECHECK_F32 | ROPECHECK_BF16;
    plugin.tensors = ROPECHECK_QK;
    plugin.layout = ROPECHECK_THD;
    plugin.strides = ROPECHECK_STRIDES_UNIT_LAST;
    plugin.in_place = ROPECHECK_IN_PLACE_ALWAYS;
  }
};

struct CosSin : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.angles = ROPECHECK_FROM_COS_SIN;
    plugin.table_layout = ROPECHECK_TABLE_DOUBLED;
    plugin.layout = ROPECHECK_BHSD;
  }
};

struct AngleTable : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    declare_table(plugin, ROPECHECK_FROM_ANGLE_TABLE, ROPECHECK_TABLE_DOUBLED);
    plugin.tensors = ROPECHECK_Q;
    plugin.layout = ROPECHECK_SBHD;
    plugin.position_form = ROPECHECK_POSITION_OFFSETS;
    plugin.index_bits = 32;
  }
};

struct Packed : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.layout = ROPECHECK_THD;
    plugin.position_form = ROPECHECK_POSITION_OFFSETS;
  }
};

struct Aligned : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    static constexpr std::array<std::int32_t, 4> kHeadDims{64, 128, 256, 0};
    plugin.head_dims = kHeadDims.data();
    plugin.alignment = 16;
    plugin.strides = ROPECHECK_STRIDES_UNIT_LAST;
    plugin.positions = ROPECHECK_POSITIONS_SHARED;
    plugin.position_form = ROPECHECK_POSITION_OFFSETS;
  }
  void* address(const Tensor& tensor, Site site, int channel) override {
    // A 16-byte access ignores the low bits of its address.
    auto* head = static_cast<char*>(Kernel::address(tensor, site, 0));
    head -= reinterpret_cast<std::uintptr_t>(head) % 16;
    return head + channel * tensor.dtype.bits / 8;
  }
};

struct OneModel : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    static constexpr ropecheck_spec kSpec{sizeof(ropecheck_spec), 80, 32, ROPECHECK_HALF, 5e5};
    plugin.spec = &kSpec;
    plugin.pairings = ROPECHECK_HALF;
    plugin.validates = 0;
    plugin.min_position = 0;
    plugin.max_position = 2047;
  }
  double base() const override { return 5e5; }
};

/// Keeps the unrotated keys too, and rotates them all again on each append.
struct RedoingCache : Cache {
  static void declare(ropecheck_plugin& plugin) {
    plugin.schedules = "default,dynamic,longrope,xpos:torchscale";
    plugin.shift = nullptr;
  }
  int append() override {
    unrotated.resize(entries().size());
    entries() = unrotated;

    for (Index token = 0; token < std::ssize(unrotated); ++token)
      rotate_keys(entries()[token].keys, turns({}, {token}, Side::key));
    for (Index token = 0; token < tokens(0); ++token) unrotated.push_back(entry_of(token));
    return Cache::append();
  }
  std::vector<Entry> unrotated;
};

const bool kInterfaces =
    add_plain<ForEveryModel<Table>>("table", "one cos/sin table, packed tokens, in place") &&
    add_plain<ForEveryModel<CosSin>>("cos-sin",
                                     "cos and sin for each token, heads before tokens") &&
    add_plain<ForEveryModel<AngleTable>>("angle-table",
                                         "a table of angles, 32-bit offsets, tokens first") &&
    add_plain<ForEveryModel<Packed>>("packed",
                                     "sequences of different lengths, each with an offset") &&
    add_plain<Aligned>("aligned", "three head sizes, 16-byte accesses, one offset for all rows") &&
    add_plain<RedoingCache>("redoing-cache",
                            "a KV cache that redoes its keys when the rotation changes") &&
    add_plain<OneModel>("one-model", "fixed to one spec") &&
    add_plain<ForEveryModel<Cache>>("cache", "a KV cache that can truncate and shift");

}  // namespace
}  // namespace ropecheck::plain
