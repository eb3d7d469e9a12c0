import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

extension PinnedClient {
    /// Listens on a Unix socket, and carries each connection to it over a stream of its own to the server. So a driver
    /// that takes a socket's path, and is told to use no TLS, is under the policy.
    ///
    /// - Parameters:
    ///   - socket: The file to make, with mode 0600. It may replace a socket that nobody listens on.
    ///   - host: As for `connect`.
    ///   - port: The server's port.
    ///   - alpn: The protocols to offer, such as `h2` for gRPC.
    ///   - onFailure: Hears why a connection was refused or broke, since the driver sees only a close. The default
    ///     writes it to standard error.
    /// - Throws: `RequestError` if the socket can't be made, and `Refusal` if the policy doesn't list the host.
    public func tunnel(
        at socket: URL, host: String, port: Int, alpn: [String] = [],
        onFailure: @escaping @Sendable (any Error) -> Void = PinnedTunnel.printFailure
    ) throws -> PinnedTunnel {
        try policy.rules(for: StreamTarget(host: host, port: port, protocols: alpn).origin.host).checkListed()
        guard socket.isFileURL else { throw RequestError("a tunnel needs a file URL; use URL(filePath:)") }
        let path: String = socket.absoluteURL.path(percentEncoded: false)
        let listener: LocalListener
        do { listener = try LocalListener(at: path, on: transport.engine) } catch {
            throw RequestError("can't listen at \(path.printable): \(error.description)")
        }
        return PinnedTunnel(listener, onFailure: onFailure) {
            try await self.connect(host: host, port: port, alpn: alpn)
        }
    }
}

/// A Unix socket that leads to a server under the policy. Dropping it stops it.
public final class PinnedTunnel: Sendable {
    private let removeFile: @Sendable () -> Void
    private let work: Task<Void, Never>

    fileprivate init(
        _ listener: LocalListener, onFailure: @escaping @Sendable (any Error) -> Void,
        connect: @escaping @Sendable () async throws -> PinnedStream
    ) {
        removeFile = { [weak listener] in listener?.removeFile() }
        work = Task.detached {
            await withDiscardingTaskGroup { group in
                while let local = (try? await listener.accept()).map(Link.init) {
                    group.addTask {
                        do { try await Self.carry(local, over: connect()) } catch {
                            if !Task.isCancelled { onFailure(error) }
                        }
                    }
                }
            }
        }
    }

    deinit { stop() }

    /// Removes the socket, and cuts the connections that it carries.
    public func stop() {
        removeFile()
        work.cancel()
    }

    /// Writes the error to standard error.
    @Sendable public static func printFailure(_ error: any Error) {
        _ = Data("pinlatch: tunnel: \(error)\n".utf8).write(toDescriptor: 2)
    }

    /// Each side's end is passed on as a half-close. A driver that has gone is no failure.
    private static func carry(_ local: Link, over remote: PinnedStream) async throws {
        let hasPassedOnAll = Awaited<Bool>(false)
        try await withThrowingTaskGroup(of: Void.self) { group in
            group.addTask {
                while case .bytes(let bytes)? = try? await local.read(until: nil) {
                    do { try await remote.write(bytes) } catch let error as NetworkError {
                        // The server may have answered and left. Its answer is passed on before the driver is cut off.
                        await hasPassedOnAll.wait(timeLimit: .seconds(5)) { $0 }
                        throw error
                    }
                }
                try Task.checkCancellation()
                try? await remote.finishWriting()
                while !local.hasHungUp { try await Task.sleep(for: .milliseconds(100)) }
            }
            group.addTask {
                do {
                    for try await bytes in remote {
                        guard (try? await local.write(bytes, idleLimit: nil)) != nil else { break }
                    }
                } catch is NetworkError where local.hasHungUp {}
                try? await local.finishWriting(idleLimit: nil)
                hasPassedOnAll.update { $0 = true }
                // The other task ends the connection, once it has passed on all that the driver wrote.
                while true { try await Task.sleep(for: .seconds(60)) }
            }
            defer { group.cancelAll() }
            try await group.next()
        }
        await remote.close()
    }
}
