// The configuration that a user gets who has none.
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "apps/daemons/cluster/cluster.h"

namespace trestle::daemons {
namespace {

std::uint32_t count_gpus() {
  std::uint32_t count = 0;
  while (count < max_devices_per_node && ::access(concat("/dev/nvidia", count).c_str(), F_OK) == 0) ++count;
  return count;
}

std::string describe_machine() {
  const Machine machine = measure_machine();
  const std::uint32_t gpus = count_gpus();
  return concat("# This machine as a cluster of one node. After a change, run `scontrol reconfigure`.\n",
                "ClusterName=trestle\n", "SlurmctldHost=localhost\n", "StateSaveLocation=state\n",
                "# A job that names no memory gets its CPUs' share, and not the whole node's.\n",
                "DefMemPerCPU=", std::max<Mebibytes>(1, machine.memory / machine.cpus), "\n",
                "NodeName=", wire::short_host_name(), " CPUs=", machine.cpus, " RealMemory=", machine.memory,
                gpus > 0 ? concat(" Gres=gpu:", gpus) : "", "\n", "PartitionName=main Nodes=ALL Default=YES\n");
}

}  // namespace

Machine measure_machine() {
  cpu_set_t allowed;
  const long cpus =
      ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : ::sysconf(_SC_NPROCESSORS_ONLN);
  return {static_cast<std::uint32_t>(cpus), ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) >> 20};
}

Result<> write_personal_conf(const std::string& path) {
  if (::access(path.c_str(), F_OK) == 0) return {};
  const std::string folder = wire::folder_of(path);
  TRESTLE_TRY(make_folders(folder));
  // Written aside and then moved, so that a command never reads half of it.
  const std::string draft = concat(path, ".", ::getpid());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!file || ::chmod(folder.c_str(), 0700) != 0 || !wire::write_all(file.get(), describe_machine()) ||
      ::fsync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
    return fail_with_errno("cannot write ", path);
  }
  tell_user(concat("wrote ", path, " for this machine"));
  return {};
}

}  // namespace trestle::daemons
