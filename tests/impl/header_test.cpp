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
  const ropecheck_tensor brain{.dtype = {kDLBfloat, 16, 1}};
  const ropecheck_tensor half{.dtype = {kDLFloat, 16, 1}};
  EXPECT_EQ(ropecheck_dtype(&brain), ROPECHECK_BF16);
  EXPECT_EQ(ropecheck_dtype(&half), ROPECHECK_F16);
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
