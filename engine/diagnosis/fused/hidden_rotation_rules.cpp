#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "engine/diagnosis/fused/account.hpp"
#include "reference/normal_form.hpp"
#include "reference/steps/conversion.hpp"

namespace ropecheck {
namespace {

using PositionOf = std::function<Index(Index position, Index token)>;

Index as_asked(Index position, Index /*token*/) { return position; }

FusedRule with_positions(std::string cause, PositionOf of_queries, PositionOf of_keys) {
  return {std::move(cause),
          [queries = std::move(of_queries), keys = std::move(of_keys)](Account& a) {
            a.deviation.position = [=](Product product, Index position, Index token) {
              return product == Product::q ? queries(position, token) : keys(position, token);
            };
          }};
}

void add_rules_of_positions(const Declaration& d, FusedRules& all) {
  const auto add = [&](std::string_view words, const PositionOf& used) {
    all.push_back(with_positions(fmt::format("q and k are {}", words), used, used));
    all.push_back(with_positions(fmt::format("the query is {}", words), used, as_asked));
    all.push_back(with_positions(fmt::format("the keys are {}", words), as_asked, used));
  };
  add("not rotated", [](Index, Index) { return 0; });
  // Attention cannot tell a late query from early keys, so the query's rule comes first for both.
  for (const auto& [words, distance] : {std::pair{"late", 1}, {"early", -1}}) {
    all.push_back(with_positions(
        fmt::format("the query is rotated one position {}{}", words,
                    d.attends() ? ", against its keys" : ""),
        [distance = distance](Index position, Index) { return position + distance; }, as_asked));
  }
  add("rotated as if at position + 1", [](Index position, Index) { return position + 1; });
  add(d.cache ? "rotated as if each call began at position 0"
              : "rotated as if at the token's index in its row",
      [](Index, Index token) { return token; });
  add("rotated as if at the first position of the call",
      [](Index position, Index token) { return position - token; });
  add("rotated twice", [](Index position, Index) { return 2 * position; });
  for (const DType dtype : {DType::bf16, DType::f16}) {
    add(fmt::format("rotated as if at position rounded to {}", name(dtype)),
        [dtype](Index position, Index) {
          const double rounded = round_to(dtype, static_cast<double>(position));
          return std::isfinite(rounded) ? static_cast<Index>(rounded) : position;
        });
  }
  for (Index period = 65536; period >= 16; period /= 2) {
    add(fmt::format("rotated as if at position mod {}", period),
        [period](Index position, Index) { return position % period; });
  }
}

void add_rules_of_the_spec(FusedRules& all) {
  all.push_back({"the pairing is the other of half and interleaved", [](Account& a) {
                   a.spec.pairing =
                       a.spec.pairing == Pairing::half ? Pairing::interleaved : Pairing::half;
                 }});
  all.push_back({"the rotation goes the wrong way", [](Account& a) {
                   a.spec.sign = a.spec.sign == Sign::forward ? Sign::reversed : Sign::forward;
                 }});
  all.push_back({"the schedule is ignored", [](Account& a) { a.spec.schedule = {}; }});
  all.push_back({"the base is always 10000", [](Account& a) { a.spec.base = 1e4; }});
  all.push_back({"the whole head is rotated",
                 [](Account& a) { a.spec.rotary_dim = a.spec.head_dim / 2 * 2; }});
  all.push_back({"the channels at the other end of the head are rotated", [](Account& a) {
                   a.spec.window = a.spec.window == Window::front ? Window::tail : Window::front;
                 }});
}

void add_rules_of_the_softmax(FusedRules& all) {
  const auto add = [&](std::string cause, double (*scale)(const Spec&)) {
    all.push_back(
        {std::move(cause), [scale](Account& a) {
           const Conversion scaling{a.call.dtype, scale(a.spec) / softmax_scale(a.spec.head_dim)};
           a.deviation.steps = [scaling](Steps& steps, Product product) {
             if (product == Product::q) steps.push_back(std::make_shared<ConversionStep>(scaling));
           };
         }});
  };
  add("the softmax scale goes by rotary_dim, not head_dim",
      [](const Spec& spec) { return softmax_scale(spec.rotary_dim); });
  add("the scores are not scaled", [](const Spec&) { return 1.0; });
  add("the scores are scaled twice", [](const Spec& spec) { return 1.0 / spec.head_dim; });
  add("the softmax takes 2 for its base",
      [](const Spec& spec) { return softmax_scale(spec.head_dim) * std::numbers::ln2; });
}

}  // namespace

void add_hidden_rotation_rules(const Declaration& d, FusedRules& all) {
  add_rules_of_positions(d, all);
  add_rules_of_the_spec(all);
  if (d.attends()) add_rules_of_the_softmax(all);
}

}  // namespace ropecheck
