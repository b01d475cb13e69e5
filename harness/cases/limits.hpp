// The limits that a target declares on the sizes of a call. Under layout thd, those on tokens hold
// for all rows together, and each packed sequence counts as a row.
#pragma once

#include "harness/cases/admission.hpp"

namespace ropecheck {

/// Throws InputError.
void validate_limits(const Declaration& declaration);

/// For a call that carries data.
Objection limit_objection(const Declaration& declaration, const Call& call);

/// The next number of tokens that a row may have, or else the most. 0 stays 0.
Index allowed_tokens(const Declaration& declaration, Index tokens);

/// The most rows of so many tokens that one call may have.
Index allowed_rows(const Declaration& declaration, Index tokens);

/// The nearest sizes within the limits, for a call that has no positions or features yet.
Call within_limits(const Declaration& declaration, Call call);

/// The length of a table of at least so many rows. A target that compiles gets one of a few, as
/// each is another shape.
Index allowed_table_rows(const Declaration& declaration, const Spec& spec, Index rows);

/// A phrase for each limit.
std::vector<std::string> limit_phrases(const Declaration& declaration);

}  // namespace ropecheck
