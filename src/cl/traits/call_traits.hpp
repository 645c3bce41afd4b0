// Derives the traits of one driver call from its arguments, and from the state of the objects that they name.
#pragma once

#include "cl/traits/functions.hpp"
#include "cl/traits/object_state.hpp"

namespace clmemtest {

class CallTraits {
 public:
  // To be constructed before the call is made. `arguments` must outlive the object. `described` are the
  // traits that the arguments cannot show.
  CallTraits(CallId id, const u64* arguments, const Traits& described = {});

  const Traits& traits() const { return traits_; }
  // After the call has succeeded and what it created has been named: updates the state of the objects.
  void succeeded(u64 result) const;

 private:
  void add_argument(size_t index);
  void add_handle(const void* handle);
  void add_handle_list(size_t index);
  void add_pointer(const void* pointer, char role);
  void add_kernel_argument(const void* value, u64 size);
  void add_number(char role, u64 value);
  void add_vector(char role, const size_t* values, u64 count);
  void add_placement();
  void add_padding();
  void add_history(const void* object);

  void update_queue() const;
  void update_memory(const void* object) const;
  void update_kernel() const;
  ObjectState state_of_result() const;
  char role_of(size_t index) const;

  const CallId id_;
  const Signature& signature_;
  const FunctionTraits function_;
  const u64* const arguments_;

  Traits traits_;
  const void* queue_ = nullptr;
  const void* device_ = nullptr;
  List<const void*, 4> objects_;  // the first few memory objects
  u64 list_length_ = 0;           // the latest 'n' argument
  u64 offsets_[2] = {};           // of the source and the target
  u64 size_ = 0;
  bool has_pointer_ = false;
  bool has_driver_pointer_ = false;  // to memory that the driver allocated
};

}  // namespace clmemtest
