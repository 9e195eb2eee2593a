#include "tuner/tools/report/dispatch_summary.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "tuner/tools/report/summary.hpp"
#include "tuner/tools/report/table.hpp"

namespace warptune {
namespace {

std::string share_text(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string variants_text(const Dispatcher& dispatcher) {
  Table variants({">variant", ">serves", ">shapes verified", "configuration"});
  std::size_t number = 0;
  for (const Dispatcher::Variant& variant : dispatcher.variants) {
    variants.add({std::to_string(++number), share_text(variant.serves),
                  std::to_string(variant.verified_shapes), variant.config.describe()});
  }
  const Assessment& assessment = dispatcher.assessment;
  std::string text =
      fmt::format("{}  {}\n", variants.render("  "), describe_assessment(assessment));
  if (!assessment.fewer.empty()) {
    Table fewer({">with variants", ">mean", ">5th percentile"});
    auto rows = assessment.fewer;
    rows.emplace_back(dispatcher.variants.size(), assessment.shares);
    for (const auto& [count, shares] : rows)
      fewer.add(
          {std::to_string(count), share_text(shares.mean), share_text(shares.fifth_percentile)});
    text += fewer.render("  ");
  }
  return dispatcher.run_identity.verified ? text : text + "  Its outputs were not verified.\n";
}

std::string rejections_text(const DispatchOutcome& outcome) {
  std::map<Status, std::pair<std::size_t, const DispatchOutcome::Rejected*>> kinds;
  for (const DispatchOutcome::Rejected& one : outcome.rejected)
    ++kinds.try_emplace(one.result.status, 0, &one).first->second.first;
  std::string text;
  for (const auto& [status, kind] : kinds) {
    const auto& [problem, result] = *kind.second;
    text += fmt::format("  {} ruled out by {}, such as {} at {}\n      {}\n", kind.first,
                        name_of(status), result.config.describe(), problem.describe(),
                        first_error(result.message));
  }
  if (kinds.contains(Status::wrong_result) || kinds.contains(Status::out_of_bounds))
    text +=
        "  One that fails at any shape serves none. A constraint can keep it for those that it "
        "suits.\n";
  return text;
}

}  // namespace

std::string describe_assessment(const Assessment& assessment) {
  if (assessment.shapes == 0) return "No shape could be timed to assess it.";
  return fmt::format(
      "Expected speed, of the best found at {} {}: {} on average, and {} at the 5th percentile.",
      assessment.shapes,
      assessment.held_out ? "shapes kept out of the fit" : "shapes that it was fitted to",
      share_text(assessment.shares.mean), share_text(assessment.shares.fifth_percentile));
}

std::string title_of(const DispatchJob& job) {
  const Instance& first = job.first.instance;
  return fmt::format("{} for {} on {} ({})", first.space().name, job.region.describe(),
                     first.device().selector(), first.device().name);
}

std::string summary_text(const DispatchJob& job, const DispatchOutcome& outcome) {
  std::string text = title_of(job) + '\n';
  if (outcome.dispatcher) text += variants_text(*outcome.dispatcher);
  text += rejections_text(outcome);
  if (const LeftOut& left_out = outcome.left_out; left_out.count > 0) {
    text += fmt::format("  {} of the {} shapes looked at are left out, such as {}\n      {}\n",
                        left_out.count, left_out.of, left_out.example.describe(), left_out.cause);
  }
  if (const auto& most = outcome.left_out.most_elements)
    text += fmt::format("  It serves the shapes whose buffers hold at most {} elements in all.\n",
                        *most);
  text += outcome.kept ? "  The stored dispatcher answers this request, so nothing was measured.\n"
                       : fmt::format(
                             "  {} configurations at {} shapes: {} measured, {} reused, {} "
                             "compiled, in {:.1f} s\n",
                             outcome.candidates, outcome.shapes, outcome.measured, outcome.reused,
                             outcome.compiled, outcome.seconds);
  if (outcome.dispatcher)
    text += fmt::format("  dispatcher: {}\n", outcome.dispatcher->file.string());
  return text;
}

Json describe_dispatcher(const Dispatcher& dispatcher) {
  const RunIdentity& run = dispatcher.run_identity;
  Json json{{"space", run.space},          {"device", run.device.identity()},
            {"region", dispatcher.region}, {"constraints", dispatcher.constraints},
            {"variants", Json::array()},   {"expected_share", dispatcher.assessment},
            {"verified", run.verified},    {"file", dispatcher.file.string()}};
  for (const Dispatcher::Variant& variant : dispatcher.variants) {
    json["variants"].push_back({{"config", variant.config},
                                {"serves", variant.serves},
                                {"verified_shapes", variant.verified_shapes},
                                {"checks", checks_passed(variant.checks, run.verified)}});
  }
  return json;
}

Json summary_json(const DispatchJob& job, const DispatchOutcome& outcome) {
  const Instance& first = job.first.instance;
  Json json = outcome.dispatcher ? describe_dispatcher(*outcome.dispatcher)
                                 : Json{{"space", first.space().name},
                                        {"device", first.device().identity()},
                                        {"region", job.region},
                                        {"variants", Json::array()},
                                        {"file", nullptr}};
  json["rejected"] = Json::array();
  for (const auto& [problem, result] : outcome.rejected) {
    json["rejected"].push_back({{"config", result.config},
                                {"problem", problem},
                                {"status", name_of(result.status)},
                                {"message", result.message}});
  }
  const LeftOut& left_out = outcome.left_out;
  json.update({{"left_out", left_out.count == 0 ? Json()
                                                : Json{{"count", left_out.count},
                                                       {"of", left_out.of},
                                                       {"problem", left_out.example},
                                                       {"cause", left_out.cause}}},
               {"shapes", outcome.shapes},
               {"configurations", outcome.candidates},
               {"measured", outcome.measured},
               {"reused", outcome.reused},
               {"compiled", outcome.compiled},
               {"seconds", outcome.seconds},
               {"interrupted", outcome.interrupted}});
  if (!outcome.error.empty()) json["error"] = outcome.error;
  return json;
}

}  // namespace warptune
