#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

/// The words of a compiler's command line. An item may hold several, as a build file has them:
/// `-Xcompiler "-fPIC -Wall"`. A macro's value runs to the next option: `-DT=unsigned int`.
std::vector<std::string> option_words(const std::vector<std::string>& items);

/// Removes each use of the option from `words`, and returns the values. Knows `-name value`,
/// `-name=value` `-Ivalue` and `-Dvalue`.
std::vector<std::string> take_option(std::vector<std::string>& words,
                                     std::initializer_list<std::string_view> names);
/// The same for the headers that are to be included before the source.
std::vector<std::string> take_pre_includes(std::vector<std::string>& words);

/// An item from which option_words() gives this word again.
std::string option_item(const std::string& word);

}  // namespace warptune
