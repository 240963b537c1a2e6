#pragma once

// A build for given plans (-Dplans) keeps only what they use. It defines ONNXPLAN_KEPT as their operators'
// names and those of these words that apply, as in " Conv Linear 8-bit ":
//
//   gpu             if asked
//   8-bit, f16      steps of that type
//   curves          an activation other than Relu and Clip
//   reductions      a Reduce other than a sum or a mean
//   dense-windows   a convolution of one group with a window, other than a strided one on a picture's colours
//   groups          a convolution with several groups, each with several inputs or outputs
//   narrow          a convolution or a linear layer with 8 outputs or fewer
//   wide-depthwise  a depthwise window that is more than 3 wide
//
// Without one of the last six, such a step still runs, on a more general kernel.
namespace onnxplan::kernels {

#ifdef ONNXPLAN_KEPT
inline constexpr bool kKeepsEverything = false;
inline constexpr const char* kKept = ONNXPLAN_KEPT;
#else
inline constexpr bool kKeepsEverything = true;
inline constexpr const char* kKept = "";
#endif

constexpr bool is_kept(const char* name) {
  for (const char* space = kKept; *space != '\0'; ++space) {
    if (*space != ' ') continue;
    int length = 0;
    while (name[length] != '\0' && name[length] == space[1 + length]) ++length;
    if (name[length] == '\0' && space[1 + length] == ' ') return true;
  }
  return kKeepsEverything;
}

// For a table's entry: null unless one of its `users` is kept, so that the linker can drop the function.
template <class Function>
consteval Function* kept_for(Function* function, auto... users) {
  return (is_kept(users) || ...) ? function : nullptr;
}

}  // namespace onnxplan::kernels
