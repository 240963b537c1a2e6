# shellcheck shell=bash
# Sourced after prepare.sh: runs test suites, and counts their test cases.

# One line a suite: passed, failed, title. A script that calls another shares its file through the variable.
if [[ ! -v ONNXPLAN_TALLY ]]; then
  ONNXPLAN_TALLY=$(mktemp)
  export ONNXPLAN_TALLY
  trap finish EXIT
fi

# record_failure TITLE
record_failure() {
  echo "0 1 $1" >>"$ONNXPLAN_TALLY"
}

# Prints the totals, however the script ended. Anything that stopped it early counts as a failure.
finish() {
  (($? == 0)) || record_failure "building or installing"
  local status=0
  awk '{ passed += $1; failed += $2 }
       $2 { $1 = $2 = ""; print "FAILED:" substr($0, 2) }
       END { print passed + 0 " passed, " failed + 0 " failed"; exit failed > 0 }' "$ONNXPLAN_TALLY" || status=1
  rm "$ONNXPLAN_TALLY"
  exit $status
}

# suite TITLE COMMAND...: runs the command, and reads the summary lines of doctest, pytest or run-cases.
# A failure is recorded and does not stop the script, so that one run shows all that is wrong. A suite that
# finds no test has failed too.
suite() {
  local title=$1 started=$SECONDS status=0 log
  shift
  log=$(mktemp)
  echo "== $title"
  "$@" 2>&1 | tee "$log" || status=$?
  awk -v title="$title" -v status=$status '
    /\[doctest\] test cases:/ || /^[0-9]+ (passed|failed|errors?)[, ]/ {
      for (i = 2; i <= NF; i++) {
        if ($i ~ /^passed/) passed += $(i - 1)
        if ($i ~ /^(failed|error|wrong|crashed|refused)/) failed += $(i - 1)
      }
    }
    END { print passed + 0, (failed ? failed : status || !passed), title }' "$log" >>"$ONNXPLAN_TALLY"
  rm "$log"
  echo "== $title: $((SECONDS - started)) s"
}

# doctest_programs FOLDER [NAME...]: the time limits are raised for emulation and sanitizers.
doctest_programs() {
  meson test -C "$1" --no-rebuild --verbose --timeout-multiplier 20 "${@:2}"
}

# python_tests MARKERS
python_tests() {
  pytest --quiet --numprocesses "$(nproc)" -m "$1"
}
