# How the tests are built. The release configuration compiles each module in one piece, in well under half the time.
# -Onone keeps every assertion and memory access.
unoptimised=(--enable-all-traits -c release -Xswiftc -Onone -Xswiftc -enable-testing)
test_build=("${unoptimised[@]}" --scratch-path "$PWD/.build/test" -debug-info-format none)
if [[ -n ${PINLATCH_WARNINGS_AS_ERRORS:-} ]]; then test_build+=(-Xswiftc -warnings-as-errors); fi
