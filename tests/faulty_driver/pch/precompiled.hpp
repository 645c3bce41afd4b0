// With -Db_pch=true every file starts with this. Each still includes what it uses.
#include <algorithm>
#include <memory>
#include <set>
#include <thread>

#include "../driver.hpp"
