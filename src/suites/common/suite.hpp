// Everything that a test body needs from the harness.
#pragma once

#include "harness/check/filled.hpp"
#include "harness/check/low_memory.hpp"
#include "harness/check/queries.hpp"
#include "harness/check/run.hpp"
#include "harness/check/verify.hpp"
#include "harness/enqueue/commands.hpp"
#include "harness/enqueue/gate.hpp"
#include "harness/enqueue/kernel.hpp"
#include "harness/enqueue/kernel_commands.hpp"
#include "harness/enqueue/mapping.hpp"
#include "harness/objects/lifetime.hpp"
#include "harness/objects/scope.hpp"
#include "suites/common/variants.hpp"
#include "suites/table.hpp"
