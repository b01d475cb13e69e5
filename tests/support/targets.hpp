#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "engine/gate/gate.hpp"
#include "impl/builtins.hpp"

namespace ropecheck {

const Builtin& builtin(const std::string& name);
std::vector<std::string> builtins_named(const std::string& prefix);
/// Those of them that are fused kernels, or else those that are not.
std::vector<std::string> builtins_named(const std::string& prefix, bool are_fused);
std::vector<std::string> faults_that_need(Needs needs);

std::unique_ptr<Target> in_this_process(const std::string& name);
std::unique_ptr<Target> in_a_worker(const std::string& name);

Result gate(const std::string& name, const GateOptions& options);

/// Runs ordinary generated cases of every property that applies, and expects no failure.
Coverage expect_no_alarm(Target& target, Index cases_per_property);

/// A GoogleTest name for a target.
std::string test_name(const testing::TestParamInfo<std::string>& info);

}  // namespace ropecheck
