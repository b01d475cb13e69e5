// Lays one call out in the arena in the form that the target declared, and reads the results back.
#pragma once

#include "harness/cases/admission.hpp"
#include "harness/cases/cache_geometry.hpp"
#include "harness/cases/traits.hpp"
#include "harness/memory/guarded_buffers.hpp"
#include "harness/memory/output.hpp"
#include "reference/oracle.hpp"

namespace ropecheck {

/// Which rows of a table that is indexed by position hold their values. With `named`, the others
/// hold NaN, so that a kernel which reads one fails. With `all`, its result shows which it has
/// read.
enum class TableRows { named, all };

/// Under TableRows::all, a table goes on for so many rows after the last one that is named.
constexpr Index kRowsPastTheNamed = 64;

struct CallInputs {
  const Call& call;
  /// As the target is told it. It differs from the oracle's only in an invalid request.
  const Spec& spec;
  const Tensor& x;
  const Tensor& v;
  Delivery delivery;
  /// For a cache: the tokens that it holds before this call.
  Index stored = 0;
  /// By default, enough for the call's positions, and its spare rows.
  std::optional<Index> table_rows = std::nullopt;
  TableRows filled = TableRows::named;
};

class Staging {
 public:
  Staging(Arena& arena, const Declaration& declaration, const Oracle& oracle,
          const CallInputs& inputs);

  Frame& frame() { return frame_; }
  GuardedBuffers& buffers() { return *buffers_; }
  /// The judged tokens of the outputs that must be written whole.
  const std::map<Operand, Strided>& outputs() const { return outputs_; }
  /// Those, and all else that the kernel may write to.
  const std::map<Operand, Strided>& writable() const { return writable_; }

  /// A cache is both given and written.
  bool has_input(Operand operand) const { return staged_inputs_.contains(operand); }
  Output read() const;

 private:
  bool in_place() const { return is_in_place(declaration_, call_); }
  SentCall sent() const { return {declaration_, inputs_.spec, call_}; }

  void stage_added(const AddedOperands& added);
  Strided place_tensor(Operand slot, DType dtype, Shape shape, const View& view,
                       std::span<const Dimension> broadcast, Filling filling = Filling::values);
  void place_vector(Operand operand, const Tensor& values);
  Strided samples_of(const Strided& sent) const;

  // In staging_inputs.cpp.
  struct Heads;
  void stage_inputs();
  void stage_input(Operand operand, const Heads& heads, const View& view,
                   const std::optional<Strided>& place);
  std::map<Operand, Strided> place_packed();

  // In staging_outputs.cpp.
  void stage_outputs();
  void stage_output(Operand operand, Product product, Shape shape, std::optional<Operand> input);
  void stage_cache(Operand operand, const CacheGeometry& geometry);
  Tensor read_heads(Product product) const;

  // In staging_angles.cpp.
  void stage_position_ids();
  void stage_indices(Operand operand, Shape shape, const Placement& placement,
                     std::span<const Index> values);
  void stage_indices(Operand operand, std::span<const Index> values);
  void stage_floats(Operand operand, const Tensor& values, const Placement& placement,
                    Index alignment = 1);
  void stage_frequencies();
  void stage_tables();
  void stage_tables_by_head();
  struct NamedRow {
    Index row;
    std::array<Index, kAxisLimit> positions;  ///< For each axis.
  };
  std::vector<NamedRow> named_rows(Index rows) const;
  double table_entry(Operand operand, int plane, Index position) const;
  Tensor table_row(Operand operand, const NamedRow& named, Index head = 0) const;
  std::span<const std::byte> whole_table(Operand operand, Index rows) const;

  const Declaration& declaration_;
  const Oracle& oracle_;
  const CallInputs& inputs_;
  const Call& call_;
  std::optional<GuardedBuffers> buffers_;
  std::map<Operand, Strided> staged_inputs_;
  std::map<Operand, Strided> outputs_;
  std::map<Operand, Strided> writable_;
  Frame frame_;
};

}  // namespace ropecheck
