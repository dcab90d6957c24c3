# shellcheck shell=bash
# The versions of Neo4j that Skein is tested on, and the Java that each needs.

# shellcheck disable=SC2034 # The scripts that source this file use them.
neo4j_lts=5.26.30 neo4j_latest=2026.08.1

# java_release JAVA prints the major version of a java command.
java_release() {
  "$1" -XshowSettings:properties -version 2>&1 | awk '$1 == "java.specification.version" { print $3 }'
}

# java_releases_for VERSION prints the releases of Java that run a version of Neo4j.
java_releases_for() {
  if [[ $1 == 5.* ]]; then echo "17 or 21"; else echo "21 or 25"; fi
}

# find_java VERSION prints a java command that runs a version of Neo4j, or fails.
# It takes a JDK, because the launcher runs from source.
find_java() {
  local java
  for java in "${JAVA_HOME:+$JAVA_HOME/bin/java}" "$(command -v java)" /usr/lib/jvm/*/bin/java; do
    if [[ -x $java && " $(java_releases_for "$1") " == *" $(java_release "$java") "* &&
      $("$java" --list-modules) == *jdk.compiler* ]]; then
      echo "$java"
      return
    fi
  done
  return 1
}
