#include <dlpack/dlpack.h>
#include <gtest/gtest.h>

#include "impl/ropecheck.h"

namespace {

TEST(Header, ATensorIsLaidOutAsDlpacks) {
  EXPECT_EQ(sizeof(ropecheck_tensor), sizeof(DLTensor));
  EXPECT_EQ(offsetof(ropecheck_tensor, device), offsetof(DLTensor, device));
  EXPECT_EQ(offsetof(ropecheck_tensor, ndim), offsetof(DLTensor, ndim));
  EXPECT_EQ(offsetof(ropecheck_tensor, dtype), offsetof(DLTensor, dtype));
  EXPECT_EQ(offsetof(ropecheck_tensor, shape), offsetof(DLTensor, shape));
  EXPECT_EQ(offsetof(ropecheck_tensor, strides), offsetof(DLTensor, strides));
  EXPECT_EQ(offsetof(ropecheck_tensor, byte_offset), offsetof(DLTensor, byte_offset));
  EXPECT_EQ(int{ROPECHECK_CODE_INT}, int{kDLInt});
  EXPECT_EQ(int{ROPECHECK_CODE_FLOAT}, int{kDLFloat});
  EXPECT_EQ(int{ROPECHECK_CODE_BFLOAT}, int{kDLBfloat});
}

/// Compiled plug-ins depend on these. A new field goes at the end.
TEST(Header, FieldsStayWhereTheyAre) {
  EXPECT_EQ(offsetof(ropecheck_spec, base), 24U);
  EXPECT_EQ(offsetof(ropecheck_call, positions), 72U);
  EXPECT_EQ(offsetof(ropecheck_call, gain), 144U);
  EXPECT_EQ(offsetof(ropecheck_call, count), 192U);
  EXPECT_EQ(offsetof(ropecheck_plugin, pairings), 56U);
  EXPECT_EQ(offsetof(ropecheck_plugin, partial), 112U);
  EXPECT_EQ(offsetof(ropecheck_plugin, device), 168U);
}

}  // namespace
