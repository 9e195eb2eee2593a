#pragma once

#include "tuner/results/json_text.hpp"
#include "tuner/results/result_set.hpp"

namespace warptune {

/// The JSON that KTT 2 writes with Tuner::SaveResults, as one set for each kernel in it.
std::vector<ResultSet> read_ktt(const JsonText& text, const JsonParts& members);

}  // namespace warptune
