import Foundation
import PinlatchTesting

/// Another program that tests run.
package struct Program: Sendable {
    /// How a run ended.
    package struct Outcome: Sendable {
        /// The exit status, or 128 plus the number of the signal that ended it.
        package let status: Int
        package let outputData: Data
        package let errors: String

        package var output: String { String(decoding: outputData, as: UTF8.self) }
    }

    package let name: String
    /// Nil if the program is not installed.
    package let path: String?

    package static let curl: Program = named("curl")
    package static let nginx: Program = named(
        "nginx", orIn: ["/usr/sbin", Locations.tools.path])
    package static let openssl: Program = named("openssl")
    package static let tinyproxy: Program = named("tinyproxy")
    package static let mitmdump: Program =
        ProcessInfo.processInfo.environment["PINLATCH_MITMDUMP"].map { at(URL(filePath: $0)) }
        ?? named("mitmdump", orIn: [Locations.venv.path])

    /// Looks in PATH, then in `folders`. An ordinary user's PATH often lacks the default ones.
    package static func named(_ name: String, orIn folders: [String] = ["/usr/sbin", "/usr/local/sbin"]) -> Program {
        let searched: [String] = (ProcessInfo.processInfo.environment["PATH"] ?? "").split(separator: ":").map(
            String.init)
        let candidates: [String] = (searched + folders).map { "\($0)/\(name)" }
        return Program(name: name, path: candidates.first(where: FileManager.default.isExecutableFile))
    }

    package static func at(_ file: URL) -> Program {
        Program(name: file.lastPathComponent, path: file.path)
    }

    /// The condition for `.enabled(if:)`. In CI nothing is skipped, so a missing program fails its tests.
    package var isUsable: Bool { path != nil || Locations.isCI }

    /// Runs the program to its end. When the time is up, or the task is cancelled, it is killed and this throws.
    ///
    /// `environment` is laid over this process's own, less its proxy settings. A nil value removes a variable.
    package func run(
        _ arguments: [String], input: Data = Data(), environment: [String: String?] = [:], in folder: URL? = nil,
        timeLimit: Duration = .seconds(60)
    ) async throws -> Outcome {
        let child = try ChildProcess(self, arguments, input: input, environment: environment, in: folder)
        return try await child.waitForExit(timeLimit: timeLimit)
    }

    /// The standard output of a run that must succeed.
    @discardableResult
    package func output(
        _ arguments: [String], input: Data = Data(), environment: [String: String?] = [:], in folder: URL? = nil
    ) async throws -> Data {
        let outcome: Outcome = try await run(arguments, input: input, environment: environment, in: folder)
        guard outcome.status == 0 else {
            throw TestKitError("\(name) exited with \(outcome.status): \(outcome.errors)")
        }
        return outcome.outputData
    }
}
