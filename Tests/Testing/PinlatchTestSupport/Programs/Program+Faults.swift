import PinlatchTesting

extension Program {
    /// Runs the program under strace, which makes the system `calls` fail with `error`, such as `EPERM`.
    package func run(_ arguments: [String], failing calls: String, with error: String) async throws -> Outcome {
        guard let path else { throw TestKitError("\(name) is not installed") }
        // strace waits for every child that it has, so it must not take the place of the shell that has the watcher.
        let script: String = "strace -f -e trace=\(calls) -e inject=\(calls):error=\(error) \"$@\"; exit"
        return try await Program.named("sh").run(["-c", script, "sh", path] + arguments)
    }
}
