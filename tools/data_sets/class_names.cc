#include "tools/data_sets/class_names.h"

#include <algorithm>

#include "runtime/base/error.h"
#include "tools/data_sets/list_file.h"

namespace onnxplan::tools {
namespace {

std::string folded(std::string_view words) {
  std::string result = lower_case(trimmed(words));
  std::ranges::replace(result, '_', ' ');
  return result;
}

// The WordNet number, such as n01440764, that ImageNet's labels start with.
std::string_view synset_of(std::string_view label) {
  const std::string_view word = label.substr(0, label.find_first_of(kSeparators));
  return word.size() == 9 && word[0] == 'n' && whole_number(word.substr(1)) ? word : std::string_view();
}

}  // namespace

ClassNames::ClassNames(std::span<const std::string> labels) {
  for (size_t index = 0; index < labels.size(); ++index) {
    std::string_view rest = labels[index];
    exact_[labels[index]].insert(index);
    whole_[folded(rest)].insert(index);
    if (const std::string_view synset = synset_of(rest); !synset.empty()) {
      rest = trimmed(rest.substr(synset.size()), kSeparators);
      whole_[folded(synset)].insert(index);
      whole_[folded(rest)].insert(index);
    }
    for (const std::string_view synonym : split(rest, ",")) parts_[folded(synonym)].insert(index);
  }
}

const std::set<size_t>* ClassNames::classes_named(std::string_view words) const {
  if (const auto found = exact_.find(words); found != exact_.end()) return &found->second;
  for (const Index* index : {&whole_, &parts_}) {
    if (const auto found = index->find(folded(words)); found != index->end()) return &found->second;
  }
  return nullptr;
}

std::optional<size_t> ClassNames::find(std::string_view words) const {
  if (words.empty()) return std::nullopt;
  const std::optional<size_t> number = whole_number(words);
  const std::set<size_t>* named = classes_named(words);
  if (named == nullptr) return number;
  require(named->size() == 1, "'{}' names the classes {}; write the number of one", words, joined(*named));
  const size_t index = *named->begin();
  require(number.value_or(index) == index,
          "'{}' is both a number and the name of class {}; make the plan without --labels and list numbers "
          "from 0",
          words, index);
  return index;
}

}  // namespace onnxplan::tools
