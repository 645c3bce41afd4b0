// With -Db_pch=true every file starts with this. Each still includes what it uses.
#include <atomic>
#include <cstring>

#include "suites/common/suite.hpp"
