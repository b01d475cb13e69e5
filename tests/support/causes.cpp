#include "tests/support/causes.hpp"

#include <map>
#include <regex>

namespace ropecheck {
namespace {

/// In a build with ASan, its report of a stray access comes before any rule on a size.
const std::string kOrStrayRead = "|use-after-poison .* in ropecheck::plain::read";
const std::string kOrStrayWrite = "|use-after-poison .* in ropecheck::plain::write";

/// A pattern that the right cause contains. Any cause for a fault that is not here counts as wrong.
const std::map<std::string, std::string> kRightCauses{
    {"abort-on-empty", "crashes when the number of tokens is 0"},
    {"absolute-distance", "positions lose their sign"},
    {"all-zeros", "all zeros"},
    {"autocast-angles", "angles are rounded to bf16"},
    {"backward-unscaled", "in the inverse, (the linear schedule|factor) is ignored"},
    {"barrier-hang", "hangs when .*heads is 3 more than a multiple of 4"},
    {"base-cached-globally", "base is .*, expected|it keeps the (base|frequencies)"},
    {"base-ignored", "base is 10000, expected"},
    {"bf16-frequencies", "frequencies are rounded to bf16"},
    {"bf16-positions", "positions are rounded to bf16"},
    {"copies-input", "a copy of the input"},
    {"copy-race", "from run to run"},
    {"counts-from-one", "off by \\+1"},
    {"decode-restarts", "in calls of one token, positions start again from 0"},
    {"dense-tail-copy", "unrotated channels are read as if the input were dense"},
    {"exponent-by-head-dim", "divided by head_dim"},
    {"f16-angles", "angles are all rounded to f16"},
    {"first-head-only", "last heads are not rotated"},
    {"fp8-truncation", "truncated, not rounded"},
    {"gain-twice", "gain is applied twice"},
    {"grid-cap", "last tokens are not rotated"},
    {"head-stride-ignored", "head stride is ignored"},
    {"head-tile-overrun", "heads is above 2 and not a multiple of 2" + kOrStrayWrite},
    {"in-place-dense", "in in-place calls, the token stride is ignored" + kOrStrayRead},
    {"inverse-ignored", "inverse flag is ignored"},
    {"keys-rerotated", "rotated again on each append"},
    {"large-partial-shuffle", "terms with sin are left out"},
    {"llama3-ignored", "llama3 schedule is ignored"},
    {"longrope-by-row", "each row goes by its own length"},
    {"longrope-one-early", "counted one too high"},
    {"mask-by-multiplying", "spreads to other heads"},
    {"motionless-planes", "planes from 48 on do not turn"},
    {"mrope-always-chunked", "axes are chunked"},
    {"mrope-ignores-pairing", "several axes, pairs are half"},
    {"narrow-batch", "crashes when the number of tokens is 11 and the batch size is 13"},
    {"narrow-heads", "q heads is 22.*goes the wrong way"},
    {"narrow-position", "tokens at position 77777 are not turned"},
    {"narrow-rotary", "head_dim is 120 and rotary_dim is 46, pairs are half"},
    {"narrow-tile", "tokens is 37 and head_dim is 88, the last tokens are not rotated"},
    {"ntk-stale-base", "longest length so far"},
    {"odd-size-accepted", "odd rotary_dim"},
    {"offset-ignored", "several tokens, positions start again from 0"},
    {"oversized-accepted", "rotary_dim beyond the head"},
    {"packed-start-added", "place in the batch is added"},
    {"pairing-ignored", "pairs are half"},
    // It drops rotary_dim before it validates.
    {"partial-ignored", "whole head is rotated|nothing checks for .*rotary_dim"},
    {"position-wraps", "negative position"},
    {"positions-dense", "strides of the positions are ignored"},
    {"previous-output", "that of the previous call"},
    {"reversed-sign", "goes the wrong way"},
    {"rotated-twice", "rotation is applied twice"},
    {"row-zero-positions", "row 0's positions"},
    {"scale-divides", "divides by the output scale"},
    {"scratch-overread", "heap-buffer-overflow.*ScratchOverread"},
    {"shift-drops-tail", "unrotated channels of stored keys to zero"},
    {"shift-keeps-rotation", "without rotating them"},
    {"shift-repeats-gain", "by the gain again"},
    {"staging-overrun", "positions repeat every 256 tokens"},
    {"stale-first-channel", "computed from y0"},
    {"stays-interleaved", "pairs are interleaved, declared interleaved_to_half"},
    {"subnormal-hidden-bit", "meet precision .*flush=true"},
    {"subnormals-flushed", "subnormals are flushed"},
    {"table-keeps-first-dtype", "first call's dtype"},
    {"table-load-unmasked", "is not a power of two" + kOrStrayRead},
    {"table-pairing-mixed", "laid out for the other pairing"},
    {"tail-as-front", "first channels are rotated"},
    {"tail-remainder-lost", "some unrotated channels come out as NaN"},
    {"tail-through-f32", "unrotated channels are rounded to f32"},
    {"tail-unscaled", "not applied to the unrotated channels"},
    {"tail-unwritten", "unrotated channels are never written"},
    {"tf32-positions", "positions are rounded to 11 bits"},
    {"time-axis-only", "position on the first axis"},
    {"truncation", "truncated, not rounded"},
    {"unmasked-load", "head_dim is not a multiple of 4" + kOrStrayRead},
    {"unmasked-store", "head_dim is not a multiple of 4" + kOrStrayWrite},
    {"unreduced-sine", "meet precision (strict,angles=f32|f32)"},
    {"v-scaled", "V is multiplied by the output scale"},
    {"v-rotated", "V is rotated"},
    {"xpos-keys-shrink", "keys get xPos's gain"},
    {"yarn-always-truncates", "truncate is ignored"},
    {"yarn-mscale-ignored", "mscale(_all_dim)? is ignored"},
};

auto right_cause(const std::string& fault) {
  return kRightCauses.find(fault.substr(fault.rfind(':') + 1));
}

}  // namespace

bool has_known_cause(const std::string& fault) { return right_cause(fault) != kRightCauses.end(); }

CauseIs rate_cause(const std::string& fault, const Diagnosis& diagnosis) {
  if (diagnosis.cause.empty()) return CauseIs::absent;
  const bool right = has_known_cause(fault) &&
                     std::regex_search(diagnosis.cause, std::regex(right_cause(fault)->second));
  return right ? CauseIs::right : CauseIs::wrong;
}

}  // namespace ropecheck
