#include "reference/precision.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace ropecheck {
namespace {

TEST(Precision, NamesReadBackAsThemselves) {
  for (const NamedPrecision& named : named_precisions()) {
    EXPECT_EQ(to_string(parse_precision(named.name)), named.name);
  }
}

TEST(Precision, FieldsOverrideANameOrElseTheBase) {
  const Precision precision = parse_precision(" f32 , recipe = pow,trig_ulps=1.5");
  EXPECT_EQ(precision.recipe, Recipe::pow);
  EXPECT_EQ(precision.arithmetic, WorkType::f32);
  EXPECT_EQ(to_string(precision), "f32,recipe=pow,trig_ulps=1.5");
  EXPECT_EQ(to_string(parse_precision("flush=true", parse_precision("strict"))),
            "strict,flush=true");
}

TEST(Precision, MistakesAreNamed) {
  const auto expect_error = [](const char* text, const char* cause) {
    EXPECT_THAT([&] { parse_precision(text); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  };
  expect_error("fp32", "choose from strict, f64, f32");
  expect_error("", "unknown precision ''");
  expect_error("f32,recipie=pow", "unknown precision field 'recipie'");
  expect_error("f32,recipe=sqrt", "choose from any, pow");
  expect_error("f32,trig_ulps=nan", "from 0.5");
  expect_error("f32,strict", "'strict' is not field=value");
}

}  // namespace
}  // namespace ropecheck
