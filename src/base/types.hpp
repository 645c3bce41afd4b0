// The small vocabulary that the whole program shares. Nothing here allocates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

namespace clmemtest {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = unsigned long long;  // always "%llu", on 32-bit hosts too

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
constexpr u64 power_of_two_below(u64 value) { return value == 0 ? 0 : 1ULL << (63 - __builtin_clzll(value)); }

// For a mistake of the program's own. It says so on stderr and exits with a status that no driver gets blamed
// for.
constexpr int broken_exit_status = 125;
[[noreturn]] void stop_as_broken(const char* mistake);

inline size_t narrow(u64 value) {
  if (value > SIZE_MAX) stop_as_broken("a size does not fit this host's size_t");
  return static_cast<size_t>(value);
}

template <class T, size_t N>
constexpr size_t count_of(const T (&)[N]) {
  return N;
}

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
  // For a list that cannot be full. One that is stops the process: no entry is ever dropped.
  T& add(const T& item) {
    if (full()) stop_as_broken("a fixed list is full");
    return items_[size_++] = item;
  }
  // False, and no change, when the list is full.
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

// Borrows a lambda for the length of a call.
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

// Base of the types whose destructor undoes something.
struct NonCopyable {
  NonCopyable() = default;
  NonCopyable(const NonCopyable&) = delete;
  NonCopyable& operator=(const NonCopyable&) = delete;
};

}  // namespace clmemtest
