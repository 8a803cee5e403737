# Kubernetes: its API server, the kubelet's list of devices, and the container runtime's NRI.
joulepod_folder(
  USES base model inputs operation/node operation/schedulers operation/starts)

# It is all headers, so the hooks load nothing more.
find_path(PROTOZERO protozero/pbf_reader.hpp REQUIRED)
target_include_directories(joulepod_kubernetes SYSTEM PRIVATE ${PROTOZERO})
