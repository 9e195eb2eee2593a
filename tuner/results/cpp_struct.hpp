#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/space/settings.hpp"

namespace warptune {

std::string cpp_string(std::string_view text);

/// The members of a struct, each of the narrowest type that holds all its values.
class CppStruct {
 public:
  explicit CppStruct(const std::vector<Settings>& rows);

  enum class Type : std::uint8_t { boolean, integer, real, text };
  struct Member {
    std::string name;
    std::string identifier;
    Type type;

    [[nodiscard]] std::string literal(const Value& value) const;
  };
  [[nodiscard]] const Member& member(const std::string& name) const;
  [[nodiscard]] const std::set<std::string>& identifiers() const { return identifiers_; }

  [[nodiscard]] std::string definition(std::string_view name) const;
  [[nodiscard]] std::string initialiser(const Settings& row) const;
  /// The body of a function that tells how far apart `a` and `b` are: 1 where they are equal.
  [[nodiscard]] std::string distance() const;

 private:
  std::vector<Member> members_;
  std::set<std::string> identifiers_;
};

}  // namespace warptune
