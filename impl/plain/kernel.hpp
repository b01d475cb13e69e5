// RoPE written for reading, with each step a virtual function. As it stands it is correct at
// "f32,recipe=pow". The other plain kernels and all the faults override a step or two.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "impl/plain/numbers.hpp"
#include "impl/plain/schedules.hpp"
#include "impl/ropecheck.h"

namespace ropecheck::plain {

using Index = std::int64_t;
using Tensor = ropecheck_tensor;
/// The channels of one head.
using Head = std::vector<double>;

struct Site {
  Index row = 0;
  Index token = 0;
  Index head = 0;
  int axis = 0;  ///< Of a position.
};

/// Of one token, on each axis.
using Positions = std::array<Index, 4>;

enum class Side { query, key };

struct Turn {
  double cos;
  double sin;
};

template <class T>
struct Pair {
  T first;
  T second;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  /// A subclass hides this to declare something else.
  static void declare(ropecheck_plugin& /*plugin*/) {}

  void bind(const ropecheck_plugin& plugin, const ropecheck_spec& spec);
  void begin(const ropecheck_call& call);

  /// Why the spec is invalid, or null.
  virtual const char* spec_problem() const;
  virtual int rotate();

 protected:
  const ropecheck_plugin& plugin() const { return *plugin_; }
  const ropecheck_call& call() const { return *call_; }
  const ropecheck_spec& spec() const { return spec_; }
  Type dtype() const { return ropecheck_dtype(call_->q); }
  int planes() const { return spec_.rotary_dim / 2; }
  Index rows() const;
  Index tokens(Index row) const;
  Index heads(const Tensor& tensor) const;
  bool in_place() const { return call_->q->data == call_->q_out->data; }

  /// Whether planes are written to other channels than they are read from.
  bool permutes() const;
  int first_rotated() const;
  virtual const Tensor& row_starts() const;
  Index packed_token(Site site) const;
  /// The token's element of `positions`.
  const void* position_entry(Site site) const;

  virtual void rotate_token(Site token, const Positions& at);

  // The schedule.
  /// A chance to read the spec as other than it is.
  virtual void read_spec(ropecheck_spec& /*spec*/) const {}
  /// The call's length, unless the schedule remembers another.
  virtual Index length();
  /// base^(-index / count).
  virtual double rung(double base, int index, int count);
  virtual double gain(int plane, Index position, Side side);

  // Angles.
  virtual Type angle_type() const { return ROPECHECK_F32; }
  /// The token's index in the whole of its sequence.
  virtual Index step(Site site);
  virtual Index position(Site site);
  /// The real number that a position stands for.
  virtual double coordinate(Index position, int axis);
  virtual double base() const { return spec_.base; }
  virtual double frequency(int plane);
  virtual double angle(Index position, int plane);
  virtual Turn trig(double angle);
  /// The row of a delivered table, or -1 to refuse the call.
  virtual Index table_row(Index position, Index rows);
  virtual bool inverse() const { return call_->inverse != 0; }
  virtual Turn turn(Site site, Index position, int plane);
  /// With the gain, the sign and the inverse flag applied.
  virtual std::vector<Turn> turns(Site site, const Positions& positions, Side side);

  // Arithmetic.
  virtual Type arithmetic_type() const { return ROPECHECK_F32; }
  /// Rounds to the arithmetic type.
  virtual double fl(double value) const { return rounded(arithmetic_type(), value); }
  virtual Pair<int> channels(int plane) const;
  virtual Pair<double> rotate_pair(Pair<double> x, Turn turn);
  virtual void rotate_head(Head& head, const std::vector<Turn>& turns);
  /// From the channels that a plane is read from to those that it is written to, or back.
  virtual Head reordered(const Head& head, bool back) const;
  /// Rotated, and in the output's order.
  Head turned(Head head, const std::vector<Turn>& turns);
  /// What is rounded to an 8-bit output.
  virtual double quantised(Type type, double value, int channel);

  // Memory.
  virtual void* address(const Tensor& tensor, Site site, int channel);
  virtual Head load(const Tensor& tensor, Site site);
  virtual void store(const Tensor& tensor, Site site, const Head& head);
  virtual void rotate_heads(const Tensor& from, const Tensor& to, Site token,
                            const std::vector<Turn>& turns);
  virtual void copy_values(Site token, const std::vector<Turn>& turns);

 private:
  const Scaling& scaling();
  const Tensor* position_table() const;
  double table_entry(const Tensor& table, Site site, Index position, int plane);

  const ropecheck_plugin* plugin_ = nullptr;
  const ropecheck_call* call_ = nullptr;
  ropecheck_spec spec_{};
  std::optional<Scaling> scaling_;  ///< For this call.
  Index longest_ = 0;
  bool decays_ = false;
};

/// Declares every schedule and arrangement that the rest of the declaration allows.
void declare_every_model(ropecheck_plugin& plugin);

/// As Kernel, with the table and the arithmetic in the data's type, as frameworks have them.
class FrameworkKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin) { plugin.precision = "framework,recipe=pow"; }

 protected:
  Type arithmetic_type() const override {
    return dtype() == ROPECHECK_F64 ? Type{ROPECHECK_F32} : dtype();
  }
};

/// As Kernel, writing k to a quantised cache.
class QuantisingKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin) {
    plugin.output_dtypes = ROPECHECK_DATA | ROPECHECK_E4M3 | ROPECHECK_E5M2;
    plugin.converts = ROPECHECK_CONVERTS_K;
  }
};

}  // namespace ropecheck::plain
