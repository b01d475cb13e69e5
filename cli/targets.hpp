// From a target's name on the command line to the process that runs it.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>

#include "cli/options.hpp"
#include "harness/target.hpp"

namespace ropecheck {

/// Starts a worker for the target. Throws InputError if there is none of that name, or it does not
/// load.
std::unique_ptr<Target> open_target(const TargetArguments& target);

/// Throws InputError, which points to `spec`, for a GGUF or ONNX file.
void refuse_an_export(const std::string& name, std::string_view needed);

/// Before a built-in name or a plug-in: run it under the sanitizers.
constexpr std::string_view kSanitizedPrefix = "asan:";

bool is_python_target(const std::string& name);

struct Worker {
  std::vector<std::string> command;
  bool is_sanitized = false;
};

/// The two steps of open_target. The second changes `worker` to the sanitised one if the plug-in
/// turns out to be instrumented.
Worker worker_for(const std::string& name, bool emulate = false);
std::unique_ptr<Target> open_worker(const std::string& name, Worker& worker);

/// What a plain worker does.
void serve_target(const std::string& plugin);

std::filesystem::path own_path();
/// Throws InputError, saying what is missing, if ropecheck-fuzz was not built.
std::filesystem::path fuzzer_path();

/// A target that needs another library, and so is a plug-in beside the command.
struct Module {
  std::string_view name;
  std::string_view summary;
  std::string_view needs;

  std::filesystem::path path() const;
};

inline constexpr std::array kModules{
    Module{"cuda", "our CUDA kernel, at strict precision",
           "it is built by CMake where nvcc is found"},
    Module{"cuda:fused", "our CUDA kernel for RMS norm, rotation and paged cache write",
           "it is built by CMake where nvcc is found"},
    Module{"opencl", "our OpenCL kernel, at strict precision",
           "it is built by CMake where OpenCL's headers are found"},
    Module{"opencl:fused", "our OpenCL kernel for RMS norm, rotation and paged cache write",
           "it is built by CMake where OpenCL's headers are found"},
    Module{"ggml", "ggml_rope_ext on the CPU", "`make peers` installs ggml"},
    Module{"ggml:fused", "ggml's rms_norm, rope and set_rows on the CPU",
           "`make peers` installs ggml"}};

}  // namespace ropecheck
