// That the wrong entries are read, of a table that differs by head or by half.
#include "engine/diagnosis/hypothesis.hpp"

namespace ropecheck {

void add_table_rules(const Interpretation& subject, Hypotheses& all) {
  const auto add = [&](const char* cause, void (*change)(TableEntry&, Index heads)) {
    all.push_back(as_if(cause, [=](Interpretation& r) {
      r.misread = [change, heads = r.x.shape().heads](TableEntry entry) {
        change(entry, heads);
        return entry;
      };
    }));
  };
  const TableShift shift = subject.seen.call.table_shift;
  if (shift.by_half != 0) {
    add("both channels of a plane take the table's entry of the first",
        [](TableEntry& e, Index) { e.is_second = false; });
    add("both channels of a plane take the table's entry of the second",
        [](TableEntry& e, Index) { e.is_second = true; });
    add("the channels of a plane take each other's entries of the table",
        [](TableEntry& e, Index) { e.is_second = !e.is_second; });
    add("the channels of a plane take each other's sin",
        [](TableEntry& e, Index) { e.is_second = e.is_second != e.is_sin; });
    add("both channels of a plane take the cos of the first and the sin of the second",
        [](TableEntry& e, Index) { e.is_second = e.is_sin; });
    add("both channels of a plane take the sin of the first",
        [](TableEntry& e, Index) { e.is_second = e.is_second && !e.is_sin; });
    add("both channels of a plane take the cos of the first",
        [](TableEntry& e, Index) { e.is_second = e.is_second && e.is_sin; });
  }
  if (shift.by_head == 0) return;
  add("every head takes the table of head 0", [](TableEntry& e, Index) { e.head = 0; });
  add("every head takes the table of the last head",
      [](TableEntry& e, Index heads) { e.head = heads - 1; });
  add("the heads take the table in reverse order",
      [](TableEntry& e, Index heads) { e.head = heads - 1 - e.head; });
  add("every head takes the sin of head 0",
      [](TableEntry& e, Index) { e.head *= e.is_sin ? 0 : 1; });
  add("every head takes the cos of head 0",
      [](TableEntry& e, Index) { e.head *= e.is_sin ? 1 : 0; });
}

}  // namespace ropecheck
