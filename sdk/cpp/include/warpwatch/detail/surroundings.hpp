// What the environment says: switches, a scheduler's job, a rank, or `warpwatch exec`.
#pragma once

#include "json_line.hpp"
#include "system.hpp"

namespace warpwatch::detail {

/// The environment has the last word, so that a built program can be switched without a rebuild.
inline bool switched_on(const char* variable, bool otherwise) {
  const std::string value = system::environment(variable);
  return value.empty() ? otherwise : value != "0";
}

/// Recorded as they are. The reader works out the job and the rank.
inline JsonLine job_variables() {
  JsonLine found;
  for (const char* name :
       {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID",
        "SLURM_RESTART_COUNT", "SLURM_JOB_END_TIME", "SLURM_STEP_ID", "SLURM_PROCID",
        "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE",
        "PMI_RANK", "PMI_SIZE", "RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT",
        "TORCHELASTIC_RESTART_COUNT"}) {
    found.text_if_any(name, system::environment(name));
  }
  return found;
}

/// Tells `warpwatch exec` that this process counts for itself, so that its blocks are not counted
/// too.
inline void announce_to_exec() {
  const std::string dir = system::environment("WARPWATCH_EXEC");
  if (dir.empty()) return;
  const int sign = system::create_log(dir + '/' + std::to_string(system::process_id()) + ".sdk");
  if (sign >= 0) system::close_file(sign);
}

}  // namespace warpwatch::detail
