import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// Runs transfers on a thread of its own. Dropping it ends the thread and closes its sockets.
package final class TransferEngine: Sendable {
    /// Runs tasks on the engine's thread.
    package let executor: any TaskExecutor
    let loop: EventLoop

    package init() throws(TransferFailure) {
        if let fault = CurlLibrary.fault { throw TransferFailure(.unavailable, fault) }
        loop = try EventLoop()
        executor = LoopExecutor(on: loop)
        let failure: Int32? = startThread { [loop] in
            blockSignals([SIGPIPE])
            loop.run()
        }
        if let failure { throw TransferFailure(.unavailable, "can't start a thread: \(String(errno: failure))") }
    }

    deinit { loop.send(.stop) }

    /// Sends one request. Cancelling the task ends it.
    package func perform(
        _ plan: TransferPlan, in pool: ConnectionPool, gate: any TransferGate
    ) async -> Result<TransferResult, TransferFailure> {
        let transfer = Transfer(plan, in: pool, gate: gate, on: loop)
        let outcome: Result<TransferResult, TransferFailure> = await run(transfer)
        guard let channel = transfer.channel, case .success(var result) = outcome else { return outcome }
        result.body = .coming(ResponseStream(channel, of: transfer, on: loop))
        return .success(result)
    }

    /// Has libcurl connect to an http URL's host and port, through a tunnel if there is a proxy, and takes the socket
    /// from it before it writes a request.
    package func dial(_ plan: TransferPlan, in pool: ConnectionPool) async throws(TransferFailure) -> OpenSocket {
        var plan: TransferPlan = plan
        plan.onlyConnects = true
        let transfer = Transfer(plan, in: pool, gate: ClosedGate(), on: loop)
        let outcome: Result<TransferResult, TransferFailure> = await run(transfer)
        if let descriptor = transfer.dialled { return OpenSocket(owning: descriptor, on: self) }
        _ = try outcome.get()
        throw TransferFailure(.unavailable, "libcurl gave no socket")
    }

    private func run(_ transfer: Transfer) async -> Result<TransferResult, TransferFailure> {
        await withTaskCancellationHandler {
            await Transfer.Completion.wait(fence: loop.fence) { loop.send(.start(transfer, $0)) }
        } onCancel: {
            loop.send(.cancel(transfer))
        }
    }

    /// Closes a pool's connections once the transfers in it have ended, and asks each of their gates whether it may go on.
    package func retire(_ pool: ConnectionPool) {
        pool.retire()
        loop.send(.reviewRetiredPools)
    }
}

/// For a transfer that must neither start TLS nor write.
private final class ClosedGate: TransferGate {
    func judge(forProxy: Bool) -> (any HandshakeJudge)? { nil }
    func admits(_ connection: ClientConnection?) -> Bool { false }
    func objection() -> (any Error)? { nil }
    func settle() {}
}

/// Names a set of connections that transfers may share. Connections never pass from one pool to another.
package final class ConnectionPool: Sendable {
    let connectionsPerHost: Int
    /// Pausing a stream bounds its memory only on a connection that no other transfer is reading.
    let sharesConnections: Bool
    /// How long a connection may lie unused.
    let idleLifetime: Duration
    private let retired: Locked<Bool> = .init(false)

    package init(connectionsPerHost: Int, sharesConnections: Bool, idleLifetime: Duration) {
        self.idleLifetime = idleLifetime
        self.sharesConnections = sharesConnections
        self.connectionsPerHost = connectionsPerHost
    }

    var isRetired: Bool { retired.current }

    func retire() { retired.withLock { $0 = true } }
}
