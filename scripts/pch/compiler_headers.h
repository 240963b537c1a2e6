// Like runtime_headers.h, for what works on graphs.
#include "compiler/mutators/match.h"
#include "compiler/mutators/rewrite.h"
#include "scripts/pch/runtime_headers.h"
