# shellcheck shell=bash
# Sourced by the bundle's commands. Points them at its runtime, at OpenCL and at NVIDIA's libraries.
set -euo pipefail

bundle=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")" && pwd)
python=${PYTHON:-python3}
export JAVA_HOME=$bundle/runtime
jdk_tool=java
# shellcheck source=cli/src/main/jvm/settings.sh
source "$bundle/settings.sh"

# NVIDIA's containers mount the driver in /usr/local/nvidia, and often register it with no loader.
export LD_LIBRARY_PATH=$bundle/opencl${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:/usr/local/nvidia/lib64
if [[ -e /dev/nvidiactl ]] && ! grep -qs nvidia /etc/OpenCL/vendors/*.icd; then
  export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-$bundle/opencl}
fi

# pip installs the libraries that PyTorch uses in folders below a package called nvidia.
if [[ -z ${TF_CUDA_PATHS:-} ]] && command -v "$python" >/dev/null; then
  TF_CUDA_PATHS=$("$python" -c 'import glob, os, sys
found = [lib for path in sys.path if path for lib in sorted(glob.glob(path + "/nvidia/*/lib"))]
print(",".join(map(os.path.dirname, found)))')
  [[ -z $TF_CUDA_PATHS ]] || export TF_CUDA_PATHS
fi

# Becomes a JVM that runs a class of the bundle's jars.
exec_class() {
  exec_java --enable-native-access=ALL-UNNAMED ${options[@]+"${options[@]}"} -cp "$bundle/lib/*" "$@"
}
