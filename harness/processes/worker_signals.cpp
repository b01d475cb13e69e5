#include "harness/processes/worker_signals.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <utility>

#include "harness/processes/protocol.hpp"

namespace ropecheck {
namespace {

bool has_socket = false;
const Arena* watched_arena = nullptr;
struct sigaction earlier_handler {};

bool was_writing([[maybe_unused]] const void* context) {
#if defined(__x86_64__)
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
  return false;  // Not known, as reply_failure.cpp says.
#endif
}

/// Tells the engine which guard was touched. It allocates nothing.
void report_stray_access(int signal, siginfo_t* info, void* context) {
  if (const std::optional<Address> stray = watched_arena->address_of(info->si_addr)) {
    std::array<char, 256> line{};
    const auto written = fmt::format_to_n(
        line.data(), line.size(),
        R"({{"answer":"crashed","stray":{{"slot":"{}","offset":{}}},"stray_write":{}}}{})",
        name(stray->slot), stray->offset, was_writing(context), '\n');
    _exit(write(kWorkerSocket, line.data(), written.size) < 0 ? 1 : kWorkerAnswered);
  }
  sigaction(signal, &earlier_handler, nullptr);
  raise(signal);
}

constexpr std::string_view kOpenMpPrefix = "__KMP_REGISTERED_LIB_";

void end_the_group(int /*signal*/) { kill(0, SIGKILL); }

/// Or it could answer in our place, and would hide our death from the engine.
void hang_up_in_a_fork() {
  // In a fork of a fork, the descriptor may be another.
  if (std::exchange(has_socket, false)) close(kWorkerSocket);
}

}  // namespace

void remove_openmp_file(int pid) {
  unlink(fmt::format("/dev/shm/{}{}_{}", kOpenMpPrefix, pid, getuid()).c_str());
}

void remove_openmp_files_of_group(int group) {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm", no_folder)) {
    const std::string name = entry.path().filename();
    const int pid = name.starts_with(kOpenMpPrefix) ? std::atoi(&name[kOpenMpPrefix.size()]) : 0;
    if (pid > 0 && getpgid(pid) == group) remove_openmp_file(pid);
  }
}

void prepare_worker() {
  has_socket = true;
  // Even a hung worker ends with the engine. The one that leads its group takes the group along.
  const bool leads = getpgrp() == getpid();
  if (leads) {
    std::signal(SIGRTMAX, end_the_group);
    pthread_atfork(nullptr, nullptr, hang_up_in_a_fork);
  }
  prctl(PR_SET_PDEATHSIG, leads ? SIGRTMAX : SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Or a kernel's large temporaries are faulted in, and zeroed, anew in each call.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  for (const int fd : {kWorkerSocket, kWorkerArena}) fcntl(fd, F_SETFD, FD_CLOEXEC);
  setvbuf(stdout, nullptr, _IOLBF, 0);  // So that what a kernel prints survives its crash.
}

void watch_guards(const Arena& arena) {
  if (std::exchange(watched_arena, &arena) != nullptr) return;
  struct sigaction action {};
  action.sa_sigaction = report_stray_access;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlier_handler);
}

}  // namespace ropecheck
