// Precompiled, since nearly every unit parses these. Files still include what they use: the linter compiles
// them without this.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "runtime/exec/call.h"
