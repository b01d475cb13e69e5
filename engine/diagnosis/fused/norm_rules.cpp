#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "engine/diagnosis/fused/account.hpp"
#include "harness/features/norm.hpp"
#include "reference/normal_form.hpp"

namespace ropecheck {
namespace {

using NormChange = std::function<void(Norm&, const Account&, Product source)>;
using NormMaker = std::function<std::shared_ptr<const Step>(Norm, const Account&, Product source)>;

/// The account outlives its judge, and so may be referred to.
FusedRule with_step(std::string cause, NormMaker make) {
  return {std::move(cause), [make = std::move(make)](Account& account) {
            account.deviation.steps = [make, &account](Steps& steps, Product product) {
              const Product source = source_of(account.declaration, product);
              if (const auto norm = norm_of(account.declaration, account.call, source))
                steps.front() = make(*norm, account, source);
            };
          }};
}

FusedRule with_norm(std::string cause, NormChange change) {
  return with_step(std::move(cause),
                   [change = std::move(change)](Norm norm, const Account& account, Product source) {
                     change(norm, account, source);
                     return std::make_shared<NormStep>(std::move(norm));
                   });
}

struct Squares {
  long double sum;
  long double of_rotated;
  long double count;
  long double rotated;
  long double eps;
};

FusedRule with_radicand(std::string cause, const std::function<long double(Squares)>& radicand) {
  return with_norm(std::move(cause), [radicand](Norm& norm, const Account& account, Product) {
    norm.radicand = [radicand, spec = account.spec](std::span<const long double> values,
                                                    double eps) {
      Squares squares{0, 0, static_cast<long double>(values.size()), 0, eps};
      for (Index i = 0; i < std::ssize(values); ++i) {
        squares.sum += values[i] * values[i];
        if (i % spec.head_dim < spec.rotated().begin || i % spec.head_dim >= spec.rotated().end)
          continue;
        squares.of_rotated += values[i] * values[i];
        ++squares.rotated;
      }
      return radicand(squares);
    };
  });
}

/// A norm before the rotation that treats some of the values otherwise.
class PartialNorm final : public Step {
 public:
  explicit PartialNorm(std::function<void(BoundedValues&, const WorkTypes&)> apply)
      : apply_(std::move(apply)) {}
  void change(Effect& effect) const override { effect.broken |= NormStep::kBreaks; }
  void precede(BoundedValues& input, const WorkTypes& types) const override {
    apply_(input, types);
  }

 private:
  std::function<void(BoundedValues&, const WorkTypes&)> apply_;
};

std::shared_ptr<const Step> sparing_unrotated(Norm norm, const Account& account,
                                              Product /*source*/) {
  return std::make_shared<PartialNorm>(
      [step = NormStep(std::move(norm)), spared = account.spec.unrotated()](
          BoundedValues& values, const WorkTypes& types) {
        const std::vector<double> given = values.exact;
        step.precede(values, types);
        for (Index vector = 0; vector < values.shape.vectors(); ++vector) {
          for (Index channel = spared.begin; channel < spared.end; ++channel) {
            const Index i = vector * values.shape.channels + channel;
            values.exact[i] = given[i];
            values.radius[i] = std::fabs(given[i]) * values.common[vector];
          }
        }
      });
}

std::shared_ptr<const Step> head_by_head(Norm norm, const Account& /*account*/,
                                         Product /*source*/) {
  return std::make_shared<PartialNorm>(
      [norm = std::move(norm)](BoundedValues& values, const WorkTypes& types) {
        const BoundedValues given = values;
        const Index size = values.shape.channels;
        for (Index head = 0; head < values.shape.heads; ++head) {
          Norm own = norm;
          own.kind = NormKind::rms;
          own.weight = [&](Index channel) { return norm.weight(head * size + channel); };
          BoundedValues normed = given;
          NormStep(own).precede(normed, types);
          for (Index vector = head; vector < values.shape.vectors(); vector += values.shape.heads) {
            std::copy_n(&normed.exact[vector * size], size, &values.exact[vector * size]);
            std::copy_n(&normed.radius[vector * size], size, &values.radius[vector * size]);
            values.common[vector] = normed.common[vector];
          }
        }
      });
}

void add_rules_of_kinds(const Declaration& d, FusedRules& all) {
  all.push_back({"nothing is normed", [](Account& a) { a.declaration.norm = NormKind::none; }});
  if (d.norms == Norms::qk && d.takes_k()) {
    all.push_back({"k is not normed", [](Account& a) { a.declaration.norms = Norms::q; }});
    all.push_back({"q is not normed", [](Account& a) { a.declaration.norms = Norms::k; }});
  }
  const bool is_first = d.norm_order == NormOrder::before;
  all.push_back({is_first ? "the norm and its weight come after the rotation, declared before"
                          : "the norm and its weight come before the rotation, declared after",
                 [=](Account& a) {
                   a.declaration.norm_order = is_first ? NormOrder::after : NormOrder::before;
                 }});
  const auto of_kind = [](NormKind kind) {
    return [kind](Norm& norm, const Account&, Product) { norm.kind = kind; };
  };
  if (d.norm == NormKind::layer)
    all.push_back(with_norm("the mean is not subtracted", of_kind(NormKind::rms)));
  if (d.norm == NormKind::rms) {
    all.push_back(with_norm("the mean is subtracted, as in a LayerNorm", of_kind(NormKind::layer)));
    all.push_back(with_norm(
        "all heads of a token are normed together", [](Norm& norm, const Account& a, Product) {
          norm.kind = NormKind::rms_token;
          norm.weight = [own = norm.weight, size = a.spec.head_dim](Index channel) {
            return own(channel % size);
          };
        }));
  }
  if (d.norm == NormKind::rms_token && is_first)
    all.push_back(with_step("each head is normed alone, declared rms_token", head_by_head));
  if (is_first)
    all.push_back(with_step("the unrotated channels are not normed", sparing_unrotated));
  if (d.norm_bias)
    all.push_back(with_norm("the bias is ignored",
                            [](Norm& norm, const Account&, Product) { norm.bias = nullptr; }));
}

void add_rules_of_weights(const Declaration& d, FusedRules& all) {
  const auto weighted = [](NormWeight weighting) {
    return [weighting](Norm& norm, const Account&, Product) { norm.weighting = weighting; };
  };
  all.push_back(with_norm("the weight is ignored", weighted(NormWeight::none)));
  const NormWeight other = d.norm_weight == NormWeight::w ? NormWeight::one_plus_w : NormWeight::w;
  all.push_back(with_norm(
      fmt::format("the weight is applied as {}, declared {}", name(other), name(d.norm_weight)),
      weighted(other)));
  const auto reading = [](Product for_q, Product for_k) {
    return [=](Norm& norm, const Account& a, Product source) {
      norm.weight =
          norm_of(a.declaration, a.call, source == Product::q ? for_q : for_k).value().weight;
    };
  };
  if (d.norms == Norms::qk && d.takes_k()) {
    all.push_back(with_norm("k is normed with q's weight", reading(Product::q, Product::q)));
    all.push_back(with_norm("q is normed with k's weight", reading(Product::k, Product::k)));
    all.push_back(
        with_norm("the weights of q and k are exchanged", reading(Product::k, Product::q)));
  }
  const auto moved = [](const std::function<Pair<int>(const Plane&, int)>& sources) {
    return [sources](Norm& norm, const Account& a, Product) {
      std::vector<Index> from = index_range(0, a.spec.head_dim);
      const auto form = lower(a.spec, a.call.length());
      for (int i = 0; i < a.spec.planes(); ++i) {
        const Plane& plane = form->planes[i];
        const auto [first, second] = sources(plane, i);
        from[plane.first] = first;
        from[plane.second] = second;
      }
      norm.weight = [own = norm.weight, from](Index channel) {
        const Index within = channel % std::ssize(from);
        return own(channel - within + from[within]);
      };
    };
  };
  all.push_back(with_norm("both channels of a pair get the weight of the first",
                          moved([](const Plane& plane, int) {
                            return Pair<int>{plane.first, plane.first};
                          })));
  all.push_back(with_norm(all.back().cause, [](Norm& norm, const Account&, Product) {
    // The unrotated channels may go by pairs too.
    norm.weight = [own = norm.weight](Index channel) { return own(channel - channel % 2); };
  }));
  all.push_back(with_norm("the two channels of a pair get each other's weight",
                          moved([](const Plane& plane, int) {
                            return Pair<int>{plane.second, plane.first};
                          })));
  all.push_back(with_norm("the weight is indexed by the plane, not by the channel",
                          moved([](const Plane&, int i) {
                            return Pair<int>{i, i};
                          })));
  if (d.norm != NormKind::rms_token) return;
  all.push_back(with_norm(
      "every head gets the first head's weights", [](Norm& norm, const Account& a, Product) {
        norm.weight = [own = norm.weight, size = a.spec.head_dim](Index channel) {
          return own(channel % size);
        };
      }));
}

void add_rules_of_the_root(FusedRules& all) {
  const auto add = [&](std::string cause, const std::function<long double(Squares)>& radicand) {
    all.push_back(with_radicand(std::move(cause), radicand));
  };
  add("the mean square is taken over D - 1",
      [](Squares s) { return s.sum / (s.count - 1) + s.eps; });
  add("the sum of squares is not divided by D", [](Squares s) { return s.sum + s.eps; });
  add("the sum of squares is divided by D rounded up to a power of two",
      [](Squares s) { return s.sum / std::bit_ceil(static_cast<std::uint64_t>(s.count)) + s.eps; });
  add("the mean square is that of the rotated channels alone",
      [](Squares s) { return s.of_rotated / s.rotated + s.eps; });
  add("the sum of squares leaves out the unrotated channels",
      [](Squares s) { return s.of_rotated / s.count + s.eps; });
  add("the sum of squares is divided by rotary_dim",
      [](Squares s) { return s.sum / s.rotated + s.eps; });
  add("the norm takes no root", [](Squares s) { return std::pow(s.sum / s.count + s.eps, 2.0L); });
  add("eps is outside the root",
      [](Squares s) { return std::pow(std::sqrt(s.sum / s.count) + s.eps, 2.0L); });
  add("eps is added to the sum of squares, not to their mean",
      [](Squares s) { return (s.sum + s.eps) / s.count; });
  add("eps is a floor for the mean square, not added to it",
      [](Squares s) { return std::max(s.sum / s.count, s.eps); });
  add("eps is left out", [](Squares s) { return s.sum / s.count; });
  for (const double eps : {1e-6, 1e-5, 1e-8, 1e-12})
    add(fmt::format("eps is always {}", eps), [eps](Squares s) { return s.sum / s.count + eps; });
}

}  // namespace

void add_norm_rules(const Declaration& d, FusedRules& all) {
  if (d.norm == NormKind::none) return;
  add_rules_of_kinds(d, all);
  if (d.norm_weight != NormWeight::none) add_rules_of_weights(d, all);
  add_rules_of_the_root(all);
}

}  // namespace ropecheck
