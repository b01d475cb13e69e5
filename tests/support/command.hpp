#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

namespace ropecheck {

struct Finished {
  int status = -1;
  std::string out;
  std::string err;
};

/// Runs the built command in an empty folder of its own.
class CommandTest : public testing::Test {
 protected:
  CommandTest();
  ~CommandTest() override;

  /// `arguments` and `environment` are shell text.
  Finished ropecheck(const std::string& arguments, const std::string& environment = "") const;
  /// A quick check of the test plug-in, misbehaving in the named way.
  Finished check_misbehaving(const std::string& behaviour, const std::string& options) const;

  const std::filesystem::path& folder() const { return folder_; }
  /// The one case that a run saved.
  std::string saved_case() const;

 private:
  std::filesystem::path folder_;
};

/// Exit status 2, with one line on standard error that has `cause` in it.
void expect_refusal(const Finished& finished, const std::string& cause);

}  // namespace ropecheck
