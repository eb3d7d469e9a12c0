import Foundation
import PinlatchSupport
import PinlatchTesting

/// A running program. It is killed, with its children, when this is dropped.
///
/// Its output goes to files, so it never stalls on a full pipe and nothing here blocks a thread.
package final class ChildProcess: Sendable {
    private let name: String
    private let group: ProcessGroup
    private let scratch: ScratchFolder

    /// The arguments are those of `Program.run`. `inputFile` takes the place of `input`.
    package init(
        _ program: Program, _ arguments: [String], input: Data = Data(), inputFile: URL? = nil,
        environment: [String: String?] = [:], in folder: URL? = nil
    ) throws {
        guard let path = program.path else { throw TestKitError("\(program.name) is not installed") }
        // A proxy of the machine's would take the tests' requests off loopback.
        var variables: [String: String] = ProcessInfo.processInfo.environment.filter {
            !$0.key.lowercased().hasSuffix("_proxy")
        }
        name = program.name
        scratch = try ScratchFolder()
        // Signed updates would otherwise be stored among the user's own.
        variables["STATE_DIRECTORY"] = nil
        variables["XDG_STATE_HOME"] = scratch.url.appending(path: "state").path
        for (variable, value) in environment { variables[variable] = value }
        group = try ProcessGroup(
            [path] + arguments, environment: variables, folder: folder?.path ?? ".",
            files: [
                0: (inputFile ?? scratch.write("input", input)).path, 1: scratch.write("output", "").path,
                2: scratch.write("errors", "").path,
            ])
    }

    package var id: Int32 { group.id }
    /// Nil while it runs.
    package var status: Int? { group.status }
    /// Its standard output so far.
    package var output: String { scratch.text(of: "output") }
    /// Its standard error so far.
    package var errors: String { scratch.text(of: "errors") }

    /// Kills it and its children.
    package func stop() { group.kill() }

    /// Sends a signal to the program alone.
    package func signal(_ number: Int32) { group.signal(number) }

    package func waitForExit(timeLimit: Duration = .seconds(60)) async throws -> Program.Outcome {
        let status: Int = try await wait(for: "its exit", timeLimit: timeLimit) { self.status }
        let output = try Data(readingFile: scratch.url.appending(path: "output"), limit: 256 << 20)
        return Program.Outcome(status: status, outputData: output, errors: errors)
    }

    /// Asks until `probe` has an answer, since another process's files give no event. Throws if the program ends first.
    @discardableResult
    package func wait<Found>(
        for what: String, timeLimit: Duration = .seconds(60), until probe: () throws -> Found?
    ) async throws -> Found {
        let deadline: ContinuousClock.Instant = .now + timeLimit
        while true {
            let earlierStatus: Int? = status
            if let found = try probe() { return found }
            if let earlierStatus {
                throw TestKitError("\(name) exited with \(earlierStatus) before \(what): \(errors)")
            }
            guard .now < deadline else { throw TestKitError("\(name): waited \(timeLimit) for \(what): \(errors)") }
            try await Task.sleep(for: .milliseconds(10))
        }
    }
}

extension ScratchFolder {
    /// Empty if the file is not there yet.
    func text(of name: String) -> String {
        String(decoding: (try? Data(readingFile: url.appending(path: name))) ?? Data(), as: UTF8.self)
    }

    /// The finished lines of a log that has a JSON object on each.
    func records<Record: Decodable>(in name: String) throws -> [Record] {
        try text(of: name).split(separator: "\n", omittingEmptySubsequences: false).dropLast()
            .map { try JSONDecoder().decode(Record.self, from: Data($0.utf8)) }
    }
}

extension URL {
    init(scheme: String, host: String, port: Int, path: String) throws {
        guard let url = URL(string: "\(scheme)://\(host):\(port)\(path)") else {
            throw TestKitError("the host \(host) and path \(path) make no URL")
        }
        self = url
    }
}
