// Integer types, arithmetic and containers that the whole program uses. Nothing here allocates memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

namespace clmemtest {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = unsigned long long;  // so that "%llu" prints it on 32-bit and 64-bit hosts alike

constexpr u64 KiB = 1024;
constexpr u64 MiB = 1024 * KiB;
constexpr u64 GiB = 1024 * MiB;
constexpr u64 unlimited = ~0ULL;

constexpr u64 min(u64 a, u64 b) { return a < b ? a : b; }
constexpr u64 max(u64 a, u64 b) { return a > b ? a : b; }
constexpr u64 clamp(u64 value, u64 low, u64 high) { return min(max(value, low), high); }
constexpr u64 divide_up(u64 value, u64 unit) { return (value + unit - 1) / unit; }
constexpr u64 round_up(u64 value, u64 unit) { return divide_up(value, unit) * unit; }
constexpr u64 round_down(u64 value, u64 unit) { return value - value % unit; }
// The largest power of two that is not above `value`.
constexpr u64 power_of_two_below(u64 value) { return value == 0 ? 0 : 1ULL << (63 - __builtin_clzll(value)); }

// Ends the process because of a bug or an exceeded limit in clmemtest itself. The message goes to stderr, and
// the exit status tells the supervisor not to blame the driver.
constexpr int broken_exit_status = 125;
[[noreturn]] void stop_with_internal_error(const char* mistake);

// Converts a device's size or offset to size_t, with a check for 32-bit hosts.
inline size_t narrow(u64 value) {
  if (value > SIZE_MAX) stop_with_internal_error("a size does not fit this host's size_t");
  return static_cast<size_t>(value);
}

template <class T, size_t N>
constexpr size_t count_of(const T (&)[N]) {
  return N;
}

// A view of an array, like C++20's std::span.
template <class T>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(T* data, size_t size) : data_(data), size_(size) {}
  template <size_t N>
  constexpr Span(T (&array)[N]) : data_(array), size_(N) {}

  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr size_t size() const { return size_; }
  constexpr T& operator[](size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

// A list with a fixed capacity.
template <class T, size_t Capacity>
class List {
 public:
  // Adds an item where the list is known to have room. If it is full after all, the process stops; no item is
  // ever dropped.
  T& add(const T& item) {
    if (full()) stop_with_internal_error("a fixed list is full");
    return items_[size_++] = item;
  }
  // Adds an item if there is room, and returns whether there was.
  [[nodiscard]] bool try_add(const T& item) {
    if (full()) return false;
    add(item);
    return true;
  }
  void remove(size_t index) {
    for (--size_; index < size_; ++index) items_[index] = items_[index + 1];
  }
  void truncate(size_t size) { size_ = size < size_ ? size : size_; }

  bool full() const { return size_ == Capacity; }
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }
  T& last() { return items_[size_ - 1]; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  T& operator[](size_t index) { return items_[index]; }
  const T& operator[](size_t index) const { return items_[index]; }

 private:
  T items_[Capacity] = {};
  size_t size_ = 0;
};

// A reference to a lambda, for use as a parameter. It does not copy the lambda, so it must not outlive it.
template <class Signature>
class Callback;

template <class Result, class... Args>
class Callback<Result(Args...)> {
 public:
  template <class F>
  Callback(const F& f)
      : closure_(&f), call_([](const void* closure, Args... args) -> Result {
          return (*static_cast<const F*>(closure))(args...);
        }) {}

  Result operator()(Args... args) const { return call_(closure_, args...); }

 private:
  const void* closure_;
  Result (*call_)(const void*, Args...);
};

// The base of types that must not be copied, usually because their destructor releases something.
struct NonCopyable {
  NonCopyable() = default;
  NonCopyable(const NonCopyable&) = delete;
  NonCopyable& operator=(const NonCopyable&) = delete;
};

}  // namespace clmemtest
