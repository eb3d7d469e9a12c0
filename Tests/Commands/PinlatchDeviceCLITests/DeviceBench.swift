import Foundation
import PinlatchTestSupport
import Testing

/// A folder in which the built `pinlatch-device` runs. It never reaches the machine's own TPM.
struct DeviceBench {
    /// The test runner is built into the same folder.
    static let binary: URL = .init(filePath: "/proc/self/exe").resolvingSymlinksInPath().deletingLastPathComponent()
        .appending(path: "pinlatch-device")

    let folder: ScratchFolder
    let tcti: String

    /// With no `tcti`, the TPM is a socket in the folder that does not exist.
    init(tcti: String? = nil) throws {
        folder = try ScratchFolder()
        self.tcti = tcti ?? "swtpm:path=\(folder.url.path)/no-tpm"
    }

    /// Adds `--tpm` unless the arguments have it, or can reach no TPM; and `--software` for such a key's file.
    func run(_ arguments: [String], input: Data = Data()) async throws -> Program.Outcome {
        let tpm: [String] =
            arguments.contains { $0.hasPrefix("--tpm") } || needsNoTPM(arguments) ? [] : ["--tpm=\(tcti)"]
        let readsKey =
            arguments.contains { $0.hasPrefix("--key") || $0 == "public" || $0 == "csr" }
            && !["store", "keychain"].contains(arguments[0])
        let isSoftware = readsKey && needsNoTPM(arguments) && !arguments.contains { $0.hasPrefix("--tpm") }
        return try await Program.at(Self.binary).run(
            arguments + tpm + (isSoftware ? ["--software"] : []), input: input, in: folder.url)
    }

    private func needsNoTPM(_ arguments: [String]) -> Bool {
        guard ["public", "csr", "seal", "open", "request"].contains(where: arguments.prefix(2).contains) else {
            return arguments.contains("--software") || arguments[0] == "store"
        }
        return !arguments.contains { argument in
            let file: Data? = try? contents(of: argument.components(separatedBy: "=").last ?? "")
            return file?.range(of: Data("TSS2 PRIVATE KEY".utf8)) != nil
        }
    }

    /// The same, for arguments that have no spaces in them.
    func run(_ line: String, input: Data = Data()) async throws -> Program.Outcome {
        try await run(line.split(separator: " ").map(String.init), input: input)
    }

    /// The standard output of a run that must succeed. It is also written to the file `name`, if one is given.
    @discardableResult
    func output(_ line: String, input: Data = Data(), into name: String? = nil) async throws -> Data {
        let outcome: Program.Outcome = try await run(line, input: input)
        try #require(outcome.status == 0, "\(line): \(outcome.errors)")
        if let name { try folder.write(name, outcome.outputData) }
        return outcome.outputData
    }

    /// Expects a run to print no result, and to end with this status and these words among its errors.
    func expectFailure(
        _ line: String, input: Data = Data(), status: Int, saying words: String,
        sourceLocation: SourceLocation = #_sourceLocation
    ) async throws {
        let outcome: Program.Outcome = try await run(line, input: input)
        let isExpected: Bool = outcome.status == status && outcome.errors.contains(words) && outcome.output.isEmpty
        #expect(isExpected, "\(line) exited with \(outcome.status): \(outcome.errors)", sourceLocation: sourceLocation)
    }

    func contents(of name: String) throws -> Data { try Data(contentsOf: folder.url.appending(path: name)) }

    func has(_ name: String) -> Bool { FileManager.default.fileExists(atPath: folder.url.appending(path: name).path) }

    @discardableResult
    func openssl(_ line: String) async throws -> Data {
        try await Program.openssl.output(line.split(separator: " ").map(String.init), in: folder.url)
    }
}
