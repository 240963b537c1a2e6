// Precompiled, since parsing these is half of most files' compile time. Files still include what they use:
// the linter compiles them without this.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>
