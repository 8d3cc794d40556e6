# shellcheck shell=bash
# Sourced by the launchers. Finds a JDK that has the program `jdk_tool`, and sets `jdk` to its
# folder, `flags` and `heap` to our JVM flags, and `options` to the user's.

readonly JDK_VERSION=25

fail() {
  echo "$*" >&2
  exit 1
}

# Sets `resolved` to the file behind any chain of symbolic links.
resolve() {
  resolved=$1
  [[ $resolved == */* ]] || resolved=./$resolved
  while [[ -L $resolved ]]; do
    local target
    target=$(readlink "$resolved")
    if [[ $target == /* ]]; then resolved=$target; else resolved=${resolved%/*}/$target; fi
  done
}

# Reads the version from the JDK's `release` file, which is much quicker than starting it.
use_jdk() {
  [[ -x $1/bin/$jdk_tool && -r $1/release ]] || return 1
  local line
  while IFS= read -r line; do
    if [[ $line =~ ^JAVA_VERSION=\"(([0-9]+)[^\"]*) ]] && ((BASH_REMATCH[2] >= JDK_VERSION)); then
      jdk=$1 jdk_version=${BASH_REMATCH[1]}
      return 0
    fi
  done <"$1/release"
  return 1
}

find_jdk() {
  use_jdk "${JAVA_HOME:-/nonexistent}" && return
  local candidate
  if candidate=$(command -v java); then
    resolve "$candidate"
    use_jdk "${resolved%/bin/java}" && return
  fi
  for candidate in /usr/lib/jvm/* /usr/java/* /opt/java/* /opt/jdk* \
    "${HOME:-}"/{.sdkman/candidates/java,.jdks,.asdf/installs/java}/* \
    {,"${HOME:-}"}/Library/Java/JavaVirtualMachines/*/Contents/Home \
    {/opt/homebrew,/usr/local}/opt/openjdk*/libexec/openjdk.jdk/Contents/Home; do
    use_jdk "$candidate" && return
  done
  fail "Millrace needs JDK $JDK_VERSION or newer, and none was found. Get one from" \
    "https://adoptium.net or with \`sdk install java $JDK_VERSION-tem\`, and set JAVA_HOME to its folder."
}

# Has the JVM watch a sample run, and store the classes that it loads and links, ready to be mapped
# at every start. Takes the command's jar, the folder of the digits example and the file to write.
cache_classes() {
  local scratch status=0
  scratch=$(mktemp -d)
  "$jdk/bin/java" "${flags[@]}" "${command_heap[@]}" -XX:AOTCacheOutput="$3" -cp "$1" \
    dev.millrace.cli.StartupSample "$scratch" "$2/model" --input drawing="$2/three.txt" || status=$?
  rm -rf "$scratch"
  return "$status"
}

# Becomes the JVM. No flag turns off its notice that the Vector API is incubating, so that one line
# is dropped from stderr, by a process that outlasts the signals that end the JVM.
exec_java() {
  exec "$jdk/bin/java" "${flags[@]}" "${heap[@]}" "$@" 2> >(
    trap '' INT TERM
    exec >&2
    while IFS= read -r line; do
      [[ $line != "WARNING: Using incubator modules"* ]] || exec cat
      printf '%s\n' "$line"
    done
    printf %s "$line"
  )
}

find_jdk

flags=(-XX:-UsePerfData)

# The Java decoders of Zstandard and LZ4, for Parquet, would otherwise cause a warning on stderr.
flags+=(--sun-misc-unsafe-memory-access=allow)

# Calls leave little garbage, so a small nursery costs no time and saves about 90 MB. HeapWatch.java
# says what the property is for.
command_heap=(-XX:MaxRAMPercentage=75 -XX:+UseSerialGC -XX:MaxNewSize=16m -Dmillrace.watchHeap=true)
# A model server's requests need a larger nursery, and room outside the heap while they arrive.
server_heap=(-XX:MaxRAMPercentage=50 -XX:+UseSerialGC -XX:NewRatio=4 -Dmillrace.watchHeap=true)
# The JVM refuses two collectors, so the user's choice wins.
if [[ "${MILLRACE_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}" == *-XX:+Use*GC* ]]; then
  command_heap=("${command_heap[0]}") server_heap=("${server_heap[0]}")
fi
heap=("${command_heap[@]}")
[[ ${1:-} != serve ]] || heap=("${server_heap[@]}")

# Compiling all that was hot in the class cache's sample run costs a short run more than it saves.
flags+=(-XX:+UnlockDiagnosticVMOptions -XX:-AOTReplayTraining)

# A runtime made with jlink may lack the Vector API, and then runs the plain kernels.
IFS= read -rd '' release <"$jdk/release" || true
[[ $release == *MODULES=* && $release != *jdk.incubator.vector* ]] ||
  flags+=(--add-modules=jdk.incubator.vector)

# Machine code in the class cache would suit only the processor that it was made on, and a cache
# made in a Dockerfile runs on others. These keep it from being written, and from being read.
flags+=(-XX:-AOTAdapterCaching -XX:-AOTStubCaching)

# With no locale, the JVM would garble arguments and file names that are not ASCII.
if [[ $OSTYPE == linux* && ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} =~ ^(C|POSIX)$ ]]; then
  export LC_ALL=C.UTF-8
fi

read -ra options <<<"${MILLRACE_OPTS:-}"
