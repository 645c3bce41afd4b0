#include "cl/calls.hpp"

#include <cstring>

namespace clmemtest {
namespace {

struct Function {
  const char* name;
  u32 version;
  Signature signature;
};

constexpr Signature parse_signature(const char* text) {
  const bool routine = text[0] == '.';
  if (routine) ++text;
  return {routine, text[0], text + 2};
}

// In the order of CallId.
#define CORE(name, since, signature) {#name, since, parse_signature(signature)},
#define EXTENSION(name, type, signature) {#name, 0, parse_signature(signature)},
constexpr Function functions[] = {OPENCL_CALLS(CORE) EXTENSION_CALLS(EXTENSION) RECORDING_CALLS(EXTENSION)
                                      EXTENSION(none, void, "v:")};
#undef CORE
#undef EXTENSION
static_assert(count_of(functions) == static_cast<size_t>(CallId::none) + 1);

const Function& function_of(CallId id) {
  return functions[static_cast<size_t>(id < CallId::none ? id : CallId::none)];
}

}  // namespace

int Signature::index_of(char letter) const {
  const char* found = strchr(parameters, letter);
  return found != nullptr ? static_cast<int>(found - parameters) : -1;
}

const char* call_name(CallId id) { return function_of(id).name; }

const Signature& signature_of(CallId id) { return function_of(id).signature; }

u32 version_of(CallId id) { return function_of(id).version; }

// These are exactly the functions that can return an event through a parameter.
bool enqueues_command(CallId id) { return signature_of(id).index_of('e') >= 0; }

}  // namespace clmemtest
