// An expected refusal is a `Result`. A broken invariant stops the program, in every build: the journal holds the last
// good state, and going on could overrun a limit.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace trestle::engine {

[[noreturn]] inline void break_invariant(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "trestle: broken invariant at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace trestle::engine

#define TRESTLE_INVARIANT(condition) \
  ((condition) ? void() : ::trestle::engine::break_invariant(#condition, __FILE__, __LINE__))
