// Precompiled with -Db_pch=true. Each file still includes what it uses.
#include <atomic>
#include <cstring>
#include <type_traits>
#include <utility>
