#pragma once

/// Compiles a function for several instruction sets, and picks one at run time. The function must
/// be no template, nor in an unnamed namespace, or Clang 14 emits no dispatcher.
#if defined(__x86_64__) && defined(__clang__)
#define ROPECHECK_CLONES __attribute__((target_clones("avx512f", "avx2", "default")))
#elif defined(__x86_64__)
#define ROPECHECK_CLONES \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define ROPECHECK_CLONES
#endif

/// Before a loop whose iterations touch no memory of one another's.
#if defined(__clang__)
#define ROPECHECK_INDEPENDENT
#else
#define ROPECHECK_INDEPENDENT _Pragma("GCC ivdep")
#endif
