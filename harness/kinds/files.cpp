// The file route: the kernel ran somewhere else, on one dense call for each file.
#include "harness/cases/gens.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

/// All of a case that files can hold.
Case as_recorded(const Case& c) {
  const Call& call = c.calls.front();
  Call recorded{.dtype = call.dtype,
                .batch = call.batch,
                .tokens = call.tokens,
                .q_heads = call.q_heads,
                .k_heads = call.k_heads,
                .positions = call.positions,
                .data = call.data};
  static_cast<CallFeatures&>(recorded) = call;
  return {c.spec, {recorded}};
}

class FilesKind final : public TargetKind {
 public:
  std::string_view noun() const override { return "a file"; }
  bool claims(const Declaration& d) const override { return d.is_recorded; }

  Objection why_not(Ability ability) const override {
    switch (ability) {
      case Ability::any_positions:
        return std::nullopt;
      case Ability::own_memory:
        return "files cannot test it: they do not show the kernel's memory";
      case Ability::invalid_requests:
        return "files cannot test it: they hold only valid calls";
      case Ability::features:
        return "files cannot test it: they hold only plain calls";
      default:
        return "files cannot test it: it relates several calls";
    }
  }
  Objection why_not_exercised() const override { return "not in these files"; }

  Objection case_objection(const Declaration&, const Case& c) const override {
    // Given values may hold NaN, which is equal to nothing.
    Case bare = c;
    bare.calls.front().data.values.clear();
    return bare == as_recorded(bare) ? Objection{} : "a file holds one dense call";
  }

  rc::Gen<Case> adapt(const ScriptRequest&, const Case& c) const override {
    return gens::just(as_recorded(c));
  }
};

}  // namespace

const TargetKind& files_kind() {
  static const FilesKind kind;
  return kind;
}

}  // namespace ropecheck
