// The keys that look as if they bear on RoPE, and that nothing has read.
#pragma once

#include "reference/config/remarks.hpp"
#include "reference/config/tower.hpp"

namespace ropecheck::config {

/// A wrapper's own copy of a key is passed over, as in transformers. One that differs gets a note.
void note_outer_keys(const Section& outer, const Section& innermost, Remarks& remarks);

/// Throws InputError for the first that --ignore-key does not name.
void refuse_unread_keys(const Tower& tower, const Overrides& overrides, Remarks& remarks);

}  // namespace ropecheck::config
