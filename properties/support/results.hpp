// Judges every result of a call against its exact value, whatever the kernel does besides rotating.
#pragma once

#include "harness/session.hpp"
#include "reference/attention.hpp"

namespace ropecheck {

/// By token, with NaN for what padding leaves out.
using ProductResults = std::map<Product, Tensor>;

/// What diagnosis supposes of a kernel, where no declaration or call can say it.
struct Deviation {
  std::function<void(Steps&, Product)> steps;
  /// From a token's position, and its index in the call's row, to where it is rotated.
  std::function<Index(Product, Index position, Index token)> position;
  /// V or the gate, which should only be copied.
  std::optional<Product> rotated_too;
  /// What a dynamic scale takes the largest of.
  std::function<double(double value, DType stored)> magnitude;
  /// Results in 8 bits are clamped to this; 0 is their type's largest value.
  double saturation = 0;
  /// Changes an input before any step does.
  std::function<void(Tensor&, Product source)> input;
  /// These are taken as right, whatever they hold.
  EnumSet<Product> unjudged;
};

/// Follows the calls to one instance, since attention remembers them.
class ResultJudge {
 public:
  ResultJudge(Expectations& expectations, Coverage& coverage)
      : expectations_(expectations), coverage_(coverage) {}
  explicit ResultJudge(Session& session)
      : ResultJudge(session.expectations(), session.coverage()) {}

  /// For the calls from now on.
  void suppose(Deviation deviation) { deviation_ = std::move(deviation); }

  /// Throws Violation.
  ProductResults expect(const Call& call, const Tensor& x, const Tensor& v, const Output& output);

 private:
  struct Answer {
    const Call& call;
    const Tensor& x;
    const Tensor& v;
    const Output& output;
  };

  const Declaration& declaration() const { return expectations_.declaration(); }
  const Spec& spec() const { return expectations_.spec(); }
  Tensor input_of(const Answer& answer, Product source) const;
  Bounds bounds_of(const Answer& answer, Product product) const;
  std::vector<Index> positions_of(const Call& call, Product product) const;

  Tensor expect_product(const Answer& answer, Product product);
  void expect_values(const Answer& answer, Product product, const Tensor& x, const Tensor& y,
                     const Tensor& scales);
  Tensor read_cache(const Answer& answer, Product product, const CacheGeometry& geometry,
                    const Tensor& memory) const;
  void expect_attention(const Answer& answer);
  void settle(const Judgement& judgement, Index elements, std::string_view claim,
              const std::function<std::string(const JudgedElement&)>& place);

  Expectations& expectations_;
  Coverage& coverage_;
  Deviation deviation_;
  std::vector<AttendedSequence> sequences_;
};

/// Whether a call has more to judge than the rotated channels of q and k, and bits that are kept.
bool needs_result_judge(const Declaration& declaration, const Call& call);

}  // namespace ropecheck
