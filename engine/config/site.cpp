// Hands each line of slurm.conf and gres.conf to its reader, and puts the site together.
#include "trestle/site.h"

#include "cluster_keys.h"
#include "gres.h"
#include "nodes.h"
#include "partitions.h"
#include "shown.h"
#include "tokenizer.h"
#include "topology.h"

namespace trestle {
namespace {

using namespace conf;

Result<> for_each_slurm_conf_line(const std::string& path, const FileReader& read_file, Findings& findings,
                                  const std::function<void(const Line&)>& visit) {
  const Result<bool> found = for_each_line(path, read_file, findings, visit);
  TRESTLE_TRY(found);
  if (!*found) return fail(path + " does not exist");
  return {};
}

std::vector<GresLine> read_gres_conf(const std::string& path, const FileReader& read_file, Findings& findings) {
  std::vector<GresLine> lines;
  const Result<bool> found = for_each_line(path, read_file, findings, [&](const Line& line) {
    if (auto gres = read_gres_line(line, findings)) lines.push_back(std::move(*gres));
  });
  if (!found) findings.add_error({path, 1}, found.error().detail);
  return lines;
}

}  // namespace

Result<InspectedSite> inspect_site(const std::string& slurm_conf_path, const FileReader& read_file) {
  Findings findings;
  ClusterDraft cluster;
  WrittenSettings written;
  NodeList nodes(findings);
  PartitionList partitions(findings);
  const auto read_line = [&](const Line& line) {
    const std::vector<Setting> settings = split_settings(line, findings);
    const std::string_view subject = settings.empty() ? "" : settings.front().key;
    if (is_one_of(subject, "NodeName")) return nodes.read_nodes(settings, line.place);
    if (is_one_of(subject, "NodeSet")) return nodes.read_set(settings, line.place);
    if (is_one_of(subject, "DownNodes")) return nodes.read_down_nodes(settings, line.place);
    if (is_one_of(subject, "PartitionName")) return partitions.read(settings, line.place);
    read_settings(cluster_keys, settings, line.place, cluster, findings);
    written.note(settings);
  };
  TRESTLE_TRY(for_each_slurm_conf_line(slurm_conf_path, read_file, findings, read_line));

  const std::vector<GresLine> gres = read_gres_conf(path_beside(slurm_conf_path, "gres.conf"), read_file, findings);
  cluster.config.partitions = std::move(partitions).finish(nodes);
  if (cluster.has_tree) {
    cluster.config.switches = read_topology(path_beside(slurm_conf_path, "topology.conf"), read_file, nodes, findings);
  }
  cluster.config.nodes = std::move(nodes).finish(gres);
  finish(cluster, slurm_conf_path);

  std::vector<ShownSetting> shown = written.show(cluster, slurm_conf_path);
  InspectedSite inspected{{std::move(cluster.config), std::move(cluster.daemons), findings.unused(), std::move(shown)},
                          findings.errors()};
  if (!inspected.errors.empty()) return inspected;
  if (inspected.site.config.nodes.empty()) {
    inspected.errors.push_back(slurm_conf_path + ": there is no NodeName line");
  } else if (const Result<> valid = validate(inspected.site.config); !valid) {
    inspected.errors.push_back(concat(slurm_conf_path, ": ", valid.error().detail));
  }
  return inspected;
}

Result<Site> read_site(const std::string& slurm_conf_path, const FileReader& read_file) {
  auto inspected = inspect_site(slurm_conf_path, read_file);
  TRESTLE_TRY(inspected);
  if (!inspected->errors.empty()) return fail(join(inspected->errors, "\n"));
  return std::move(inspected->site);
}

Result<DaemonSettings> skim_site(const std::string& slurm_conf_path, const FileReader& read_file) {
  Findings ignored;
  ClusterDraft cluster;
  // Every command pays for this, and a large site's file is nearly all nodes and partitions.
  const auto skim_line = [&](const Line& line) {
    if (starts_with_ignoring_case(line.text, "Node") || starts_with_ignoring_case(line.text, "Partition")) return;
    for (const Setting& setting : split_settings(line, ignored)) {
      if (const auto* key = cluster_keys.find(setting.key)) key->read(cluster, setting.value);
    }
  };
  TRESTLE_TRY(for_each_slurm_conf_line(slurm_conf_path, read_file, ignored, skim_line));
  finish(cluster, slurm_conf_path);
  return std::move(cluster.daemons);
}

}  // namespace trestle
