# The InfiniBand fabric. A subfolder includes only the top level and the subfolders above it here.
#
#   (top level)  the graph of devices and links, its tiers and hosts, findings, the cable list
#   dumps        readers of the InfiniBand tools' output; formats.hpp says how to add one
#   drawing      the fabric as SVG
#   acceptance   benchmark results against what the hardware should reach
#   checks       `pod check`; findings.hpp says how to add a check
#   exports      files for other programs: Slurm's topology.conf, ibsim's net file
#   views        the reports, as text, JSON and HTML
joulepod_folder(
  USES base model inputs)
