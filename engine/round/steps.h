// A coroutine that pauses at each exchange, so that the round reads from top to bottom although it waits for actors.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "engine/owners/mail.h"

namespace trestle::engine {

// `co_yield exchange` pauses until its letters are handled; `co_yield steps` runs other steps to their end.
class [[nodiscard]] Steps {
 public:
  struct promise_type {
    const Exchange* exchange = nullptr;
    Steps* inner = nullptr;

    Steps get_return_object() { return Steps(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }

    std::suspend_always yield_value(const Exchange& letters) { return (exchange = &letters), std::suspend_always(); }
    std::suspend_always yield_value(Steps&& steps) { return (inner = &steps), std::suspend_always(); }
  };

  Steps() = default;
  Steps(Steps&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Steps& operator=(Steps&& other) noexcept { return std::swap(handle_, other.handle_), *this; }
  ~Steps() {
    if (handle_) handle_.destroy();
  }

  // The next exchange that has any letters, or null at the end.
  const Exchange* next() {
    promise_type& promise = handle_.promise();
    while (!handle_.done()) {
      if (const Exchange* exchange = promise.inner != nullptr ? promise.inner->next() : nullptr) return exchange;
      promise = {};
      handle_.resume();
      if (promise.exchange != nullptr && promise.exchange->letters() > 0) return promise.exchange;
    }
    return nullptr;
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Steps(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace trestle::engine
