// Relations restated for fused kernels, whose results cannot be fed back in: each call is judged
// against its exact value, and results that could be equal are compared bit for bit.
#pragma once

#include "properties/support/results.hpp"

namespace ropecheck {

ProductResults run_judged(Session& session, const Call& call, const Tensor& x, const Tensor& v);
ProductResults run_judged(Session& session, const Call& call);

/// Whether they have the same bits is counted, or required.
void expect_same_results(Session& session, const ProductResults& a, const ProductResults& b,
                         std::string_view claim);

/// The case's calls on one instance. Gives the results of the last.
ProductResults run_script_judged(Session& session, const Case& c);

/// As in generation: a prompt in chunks, then as few tokens at a time as the target takes.
std::vector<std::vector<Index>> pieces_of_generation(const Declaration& declaration, Index tokens,
                                                     Index chunk);

/// The first call whole, and then as a prompt in chunks and a few decoded tokens.
void check_pieces_by_value(Session& session, const Case& c);

}  // namespace ropecheck
