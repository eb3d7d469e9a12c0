import PinlatchOpenSSL
import PinlatchTestOpenSSL
import PinlatchTesting

extension ChildProcess {
    /// Starts a server that can't choose its own port, and waits until it listens.
    ///
    /// Another test may take the port first. The server then prints `complaint`, and is started on another.
    static func onFreePort(
        unless complaint: String, start: (Int) throws -> ChildProcess, isListening: (ChildProcess) -> Bool
    ) async throws -> (port: Int, process: ChildProcess) {
        for _ in 1...5 {
            let placeholder = try LoopbackListener(address: "127.0.0.1", port: 0)
            let port: Int = placeholder.address.port
            placeholder.stop()
            let process: ChildProcess = try start(port)
            do {
                return try await process.wait(for: "it to listen") { isListening(process) ? (port, process) : nil }
            } catch  where process.errors.contains(complaint) { continue }
        }
        throw TestKitError("five ports in a row were in use")
    }
}
