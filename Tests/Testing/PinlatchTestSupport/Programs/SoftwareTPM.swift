import Foundation
import PinlatchSupport
import PinlatchTrust

/// swtpm on a Unix socket in a scratch folder, as a new TPM. It is killed when this is dropped.
///
/// It has three object slots and no resource manager, and three wrong PINs lock it.
package final class SoftwareTPM: Sendable {
    /// The TCTI that reaches it.
    package let tcti: String
    /// The socket for commands. The control socket's path is this with `.ctrl` added.
    package let socket: URL
    /// The root and the intermediate above its EK certificates. Empty unless it was `manufactured()`.
    package let endorsementRoots: [X509Certificate]
    private let scratch: ScratchFolder
    private let process: Locked<ChildProcess>

    /// The condition for `.enabled(if:)`.
    package static var isUsable: Bool { program.isUsable }

    /// Starts it and waits until it listens.
    package convenience init() async throws { try await self.init(state: nil, endorsementRoots: []) }

    init(state: Data?, endorsementRoots: [X509Certificate]) async throws {
        self.endorsementRoots = endorsementRoots
        scratch = try ScratchFolder()
        if let state { try scratch.write(Self.stateFile, state) }
        socket = scratch.url.appending(path: "tpm")
        tcti = "swtpm:path=\(socket.path)"
        process = Locked(try await Self.start(in: scratch))
    }

    /// Cuts its power.
    package func stop() async throws {
        process.current.stop()
        _ = try await process.current.waitForExit()
    }

    /// Cuts its power, and starts it again with what it had stored.
    package func restart() async throws {
        try await stop()
        for name in ["pid", "tpm", "tpm.ctrl"] {
            try? FileManager.default.removeItem(at: scratch.url.appending(path: name))
        }
        let started: ChildProcess = try await Self.start(in: scratch)
        process.withLock { $0 = started }
    }

    /// Sends it a signal. With `SIGSTOP` and `SIGCONT` it is as slow as a test likes.
    package func signal(_ number: Int32) { process.current.signal(number) }

    static let stateFile: String = "tpm2-00.permall"
    private static let program: Program = .named("swtpm")

    /// swtpm writes its pid file only once it listens.
    private static func start(in scratch: ScratchFolder) async throws -> ChildProcess {
        let folder: String = scratch.url.path
        let process = try ChildProcess(
            program,
            [
                "socket", "--tpm2", "--tpmstate", "dir=\(folder)", "--server", "type=unixio,path=\(folder)/tpm",
                "--ctrl", "type=unixio,path=\(folder)/tpm.ctrl", "--pid", "file=\(folder)/pid",
                "--flags", "not-need-init,startup-clear",
            ])
        return try await process.wait(for: "it to listen") { scratch.text(of: "pid").isEmpty ? nil : process }
    }
}
