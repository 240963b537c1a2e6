#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace onnxplan::tools {

// Finds a class by its number or its name. "n01440764 tench, Tinca tinca" also answers to "n01440764", to
// "tench", to "Tinca tinca" and to both of those. Letter case counts only where it tells two classes apart.
class ClassNames {
 public:
  explicit ClassNames(std::span<const std::string> labels);

  bool empty() const { return exact_.empty(); }
  // Nothing if the words name no class. Fails if they could mean several.
  std::optional<size_t> find(std::string_view words) const;

 private:
  using Index = std::map<std::string, std::set<size_t>, std::less<>>;

  const std::set<size_t>* classes_named(std::string_view words) const;

  Index exact_;
  Index whole_;  // These two ignore letter case, and take an underscore for a space.
  Index parts_;
};

}  // namespace onnxplan::tools
