import Foundation

/// Runs one trial. Each has a process to itself, since it measures the process or changes its limits.
@main
enum Soak {
    static func main() async {
        do {
            try await run(SoakOptions(CommandLine.arguments.dropFirst()))
        } catch {
            fail("\(error)")
        }
    }

    private static func run(_ options: SoakOptions) async throws {
        let watchdog = Watchdog(timeLimit: .seconds(options.seconds))
        switch options.trial {
        case .traffic: try await TrafficTrial(options, watchdog: watchdog).run()
        case .clients: try await ClientsTrial(count: options.clients, watchdog: watchdog).run()
        case .descriptors: try await DescriptorsTrial().run()
        case .upload: try await SizeTrial(mebibytes: options.mebibytes, watchdog: watchdog).upload()
        case .download: try await SizeTrial(mebibytes: options.mebibytes, watchdog: watchdog).download()
        case .serve: try await DescriptorsTrial.serve()
        }
    }
}

/// A promise that was not kept, or a bad argument.
struct SoakFailure: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) {
        self.description = description
    }
}

func require(_ condition: Bool, _ failure: @autoclosure () -> String) throws(SoakFailure) {
    guard condition else { throw SoakFailure(failure()) }
}

/// Unbuffered, so that nothing is lost when the process ends abruptly.
func say(_ line: String) { try? FileHandle.standardOutput.write(contentsOf: Data((line + "\n").utf8)) }

/// Ends at once: exit handlers would tear OpenSSL down under threads that still use it.
func fail(_ reason: String) -> Never {
    try? FileHandle.standardError.write(contentsOf: Data("soak failed: \(reason)\n".utf8))
    _exit(1)
}
