find_package(CLI11 2.1 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

warptune_embed(support_kernels_h ${CMAKE_CURRENT_SOURCE_DIR}/measure/support_kernels.h)
warptune_embed(page_css ${CMAKE_CURRENT_SOURCE_DIR}/report/page/page.css)
foreach(script dom charts results main)
  warptune_embed(page_${script}_js ${CMAKE_CURRENT_SOURCE_DIR}/report/page/${script}.js)
endforeach()

add_library(warptune_tuner STATIC
  compare/columns.cpp
  compare/comparison.cpp
  compare/effects.cpp
  compare/sources.cpp
  compare/visits.cpp
  cluster/device_watch.cpp
  cluster/local_crew.cpp
  cluster/machine_team.cpp
  cluster/mailbox.cpp
  cluster/messenger.cpp
  cluster/rank_crew.cpp
  cluster/rank_team.cpp
  cluster/shard.cpp
  cluster/shared_evaluator.cpp
  cluster/station.cpp
  cluster/team.cpp
  formats/array_file.cpp
  formats/build_flags.cpp
  formats/cached_sets.cpp
  formats/gzip.cpp
  formats/json_text.cpp
  formats/kernel_tuner.cpp
  formats/result_file.cpp
  formats/result_set.cpp
  formats/set_json.cpp
  formats/t4.cpp
  formats/winners_header.cpp
  formats/wisdom.cpp
  init/argument_text.cpp
  init/declarations.cpp
  init/declared.cpp
  init/elements.cpp
  init/launches.cpp
  init/outline.cpp
  init/remedies.cpp
  init/space_text.cpp
  init/starting_space.cpp
  init/tokens.cpp
  init/type_probe.cpp
  measure/argument_set.cpp
  measure/bench.cpp
  measure/buffer_group.cpp
  measure/buffer_plan.cpp
  measure/captured_arguments.cpp
  measure/device_checks.cpp
  measure/driver_library.cpp
  measure/driver_trial.cpp
  measure/guarded_buffer.cpp
  measure/kernel_trial.cpp
  measure/nvml.cpp
  measure/power_meter.cpp
  measure/preflight.cpp
  measure/reduction.cpp
  measure/statistics.cpp
  measure/watched_context.cpp
  report/compile_report.cpp
  report/diff_json.cpp
  report/diff_page.cpp
  report/diff_sheet.cpp
  report/progress.cpp
  report/replay_report.cpp
  report/sheet.cpp
  report/summary.cpp
  report/table.cpp
  run/audit.cpp
  run/logged_jobs.cpp
  run/precompile.cpp
  run/publish.cpp
  run/single_run.cpp
  run/tuning_options.cpp
  run/tuning_run.cpp
  search/budget.cpp
  search/domain.cpp
  search/factor.cpp
  search/finals.cpp
  search/ledger.cpp
  search/model/donor.cpp
  search/model/encoding.cpp
  search/model/gaussian_process.cpp
  search/model/merit.cpp
  search/model/surrogate.cpp
  search/model/suspects.cpp
  search/pacing.cpp
  search/replay/recorded_space.cpp
  search/replay/replay.cpp
  search/search.cpp
  search/strategies/annealing.cpp
  search/strategies/custom.cpp
  search/strategies/genetic.cpp
  search/strategies/guided.cpp
  search/strategies/learner.cpp
  search/strategies/stopping_rule.cpp
  search/strategies/swarm.cpp
  search/strategies/unguided.cpp
  search/strategy.cpp
  search/untried.cpp
  search/warm_start.cpp
  sharing/condition.cpp
  sharing/preprocessed.cpp
  sharing/same_work.cpp
  upkeep/inventory.cpp
  upkeep/merge.cpp
  upkeep/prune.cpp
  upkeep/stand_in.cpp
  workers/batch_planner.cpp
  workers/binary_store.cpp
  workers/channel.cpp
  workers/compile_costs.cpp
  workers/compile_job.cpp
  workers/compile_pool.cpp
  workers/compile_worker.cpp
  workers/interrupt.cpp
  workers/live_evaluator.cpp
  workers/remote_bench.cpp
  workers/worker_main.cpp
  workers/worker_process.cpp)
warptune_configure(warptune_tuner)
target_compile_definitions(warptune_tuner PUBLIC WARPTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(warptune_tuner PUBLIC warptune_launcher warptune_cache fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(warptune_tuner PRIVATE Eigen3::Eigen ZLIB::ZLIB)
target_include_directories(warptune_tuner PRIVATE include)
# Unoptimised, Eigen is too slow for even a debug build to search.
set_source_files_properties(search/model/gaussian_process.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_executable(warptune
  cli/cache_check_command.cpp
  cli/cache_list_command.cpp
  cli/cache_merge_command.cpp
  cli/cache_prune_command.cpp
  cli/command_table.cpp
  cli/common.cpp
  cli/compile_command.cpp
  cli/compile_target.cpp
  cli/completion.cpp
  cli/devices_command.cpp
  cli/diff_command.cpp
  cli/export_command.cpp
  cli/failure.cpp
  cli/import_command.cpp
  cli/init_command.cpp
  cli/main.cpp
  cli/query_command.cpp
  cli/replay_command.cpp
  cli/report_command.cpp
  cli/result_options.cpp
  cli/run_command.cpp
  cli/search_options.cpp
  cli/space_command.cpp
  cli/team_options.cpp
  cli/tune_command.cpp)
warptune_configure(warptune)
set_source_files_properties(cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Drivers take the launcher's functions from this program, so it holds and exports them all.
target_link_libraries(warptune PRIVATE
  -Wl,--whole-archive warptune_launcher -Wl,--no-whole-archive warptune_tuner CLI11::CLI11)
set_target_properties(warptune PROPERTIES ENABLE_EXPORTS ON)

add_subdirectory(cluster/mpi)
