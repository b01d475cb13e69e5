// The kernel rounds more than it declares.
#include "engine/diagnosis/fused/account.hpp"

namespace ropecheck {
namespace {

/// Lets a result in 8 bits be off by a whole last place.
class TruncatedConversion final : public Step {
 public:
  explicit TruncatedConversion(DType dtype) : dtype_(dtype) {}

  void change(Effect& /*effect*/) const override {}

  void follow(Epilogue& epilogue, const WorkTypes& /*types*/) const override {
    epilogue.storing = epilogue.storing.then({unit_roundoff(dtype_)});
    epilogue.floor *= 2;
  }

 private:
  DType dtype_;
};

void truncate_conversions(Account& a) {
  a.deviation.steps = [&a](Steps& steps, Product) {
    const DType dtype = effect_of(steps, a.spec, a.call.dtype).dtype;
    if (size_of(dtype) == 1) steps.push_back(std::make_shared<TruncatedConversion>(dtype));
  };
}

}  // namespace

FusedRule truncated_conversion_rule() {
  return {"the conversion to 8 bits is off by up to a whole last place, as when it truncates",
          truncate_conversions};
}

FusedRules looser_precisions(const Declaration& d, const Precision& declared) {
  std::vector<std::string> changes{"flush=true", "table=data", "table=data,arithmetic=data"};
  if (d.norm != NormKind::none)
    changes.insert(changes.begin(), {"norm=staged", "norm=eager", "norm=narrow"});
  FusedRules all;
  for (const std::string& fields : changes) {
    if (parse_precision(fields, declared) != declared)
      all.push_back({fields, [fields](Account& a) { a.precision = fields; }});
  }
  return all;
}

}  // namespace ropecheck
