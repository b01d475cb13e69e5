// A libFuzzer target for the reader that READER names.
#include <cstddef>

#include "fuzz/readers/readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  ropecheck::fuzz::READER({data, size});
  return 0;
}
