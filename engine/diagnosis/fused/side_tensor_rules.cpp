#include <fmt/format.h>

#include <algorithm>

#include "engine/diagnosis/fused/account.hpp"
#include "harness/features/norm.hpp"

namespace ropecheck {
namespace {

/// V goes with k, and the gate with q.
void add_rules_of_a_copy(const Declaration& d, Product copied, std::string_view noun,
                         FusedRules& all) {
  const auto rotated = [copied](Account& a) { a.deviation.rotated_too = copied; };
  const auto normed = [copied](Account& a) {
    a.deviation.steps = [copied, &a](Steps& steps, Product product) {
      const auto norm =
          norm_of(a.declaration, a.call, copied == Product::v ? Product::k : Product::q);
      if (norm && source_of(a.declaration, product) == copied)
        steps.insert(steps.begin(), std::make_shared<NormStep>(*norm));
    };
  };
  all.push_back({fmt::format("{} is rotated", noun), rotated});
  for (const DType dtype : {DType::f16, DType::bf16}) {
    all.push_back({fmt::format("{} is copied by way of {}", noun, name(dtype)), [=](Account& a) {
                     a.deviation.input = [=](Tensor& x, Product source) {
                       for (Index i = 0; i < x.shape().elements() && source == copied; ++i)
                         x.set(0, i, round_to(dtype, x.at(0, i)));
                     };
                   }});
  }
  if (d.norm == NormKind::none) return;
  all.push_back({fmt::format("{} is normed", noun), normed});
  all.push_back({fmt::format("{} is normed and rotated", noun), [=](Account& a) {
                   normed(a);
                   rotated(a);
                 }});
}

void join_in_the_other_order(Account& a) {
  std::vector<Index> channels = index_range(0, a.spec.head_dim);
  const bool is_front = a.spec.window == Window::front;
  std::rotate(channels.begin(),
              channels.begin() + (is_front ? a.spec.rotary_dim : a.spec.rotated().begin),
              channels.end());
  a.x = take(a.x, Dimension::channels, channels);
  a.spec.window = is_front ? Window::tail : Window::front;
}

}  // namespace

void add_side_tensor_rules(const Declaration& d, FusedRules& all) {
  if (d.takes_v() && !d.attends()) add_rules_of_a_copy(d, Product::v, "V", all);
  if (d.gate) add_rules_of_a_copy(d, Product::gate, "the gate", all);
  if (!d.nope.empty())
    all.push_back({"the rotated and the unrotated part are joined in the other order",
                   join_in_the_other_order});
}

}  // namespace ropecheck
