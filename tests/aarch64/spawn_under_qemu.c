/* qemu-user cannot start a program of the emulated kind unless the host's kernel is set up to.
 * Preloaded, this starts each worker under qemu instead. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <spawn.h>

int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const argv[], char* const envp[]) {
  enum { kMostWords = 16 };
  char* words[kMostWords] = {"qemu-aarch64", (char*)file};
  for (int i = 1; i + 2 < kMostWords && argv[i] != 0; ++i) words[i + 1] = argv[i];
  __typeof__(posix_spawnp)* spawn = dlsym(RTLD_NEXT, "posix_spawnp");
  return spawn(pid, words[0], actions, attributes, words, envp);
}
