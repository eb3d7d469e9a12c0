import Foundation

extension Command {
    /// Runs this command as the whole program, and exits.
    package func main() async -> Never {
        // A reader that has left, such as `head`, must not replace the exit status with a signal.
        signal(SIGPIPE, SIG_IGN)
        // Passing `ulimit -f` is then a failed write, which is cleaned up and reported.
        signal(SIGXFSZ, SIG_IGN)
        // Without this, a socket could be given the number of a closed standard stream, and receive what is printed.
        for descriptor in STDIN_FILENO...STDERR_FILENO where fcntl(descriptor, F_GETFD) < 0 {
            _ = open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY)
        }
        let console = Console(program: name)
        var status: ExitStatus = .success
        do {
            switch try Invocation(of: self, words: Self.processArguments) {
            case .help(let text): console.output.line(text)
            case .run(let action, let arguments): status = try await action(arguments, console)
            }
        } catch {
            status = console.report(error)
        }
        if let reason = console.output.failure {
            status = status.combined(with: console.report(CommandFailure("can't write the output: \(reason)")))
        }
        exit(status.rawValue)
    }

    /// Not `CommandLine.arguments`, which silently replaces bytes that aren't UTF-8.
    private static var processArguments: [Data] {
        (0..<Int(CommandLine.argc)).dropFirst().compactMap { index in
            CommandLine.unsafeArgv[index].map { Data(bytes: $0, count: strlen($0)) }
        }
    }
}
