import CPinlatchCurl
import Foundation
import PinlatchOpenSSL
import PinlatchSupport

/// One request and its response.
///
/// `@unchecked Sendable`: once it is submitted, only the engine's thread touches its variables.
final class Transfer: @unchecked Sendable {
    typealias Completion = CheckedContinuation<Result<TransferResult, TransferFailure>, Never>

    let plan: TransferPlan
    let pool: ConnectionPool
    private let gate: any TransferGate

    var completion: Completion?
    var handle: EasyHandle?
    var sockets: SocketDirectory?
    /// Set if the task was cancelled before the transfer reached the engine.
    var isCancelled: Bool = false

    /// Our own reason for stopping libcurl, which says more than its code does.
    private var failure: TransferFailure?
    private var reader: ResponseHeadReader = ResponseHeadReader()
    private var body: Data = Data()
    private var openedSockets: [Int32] = []
    private var uploaded: Int = 0
    /// Nil until the request goes out: up to then libcurl's connect time-out applies.
    private var lastProgress: ContinuousClock.Instant?

    init(_ plan: TransferPlan, in pool: ConnectionPool, gate: any TransferGate) {
        self.plan = plan
        self.pool = pool
        self.gate = gate
    }

    private var hasGoneOut: Bool { lastProgress != nil }

    var isMultiplexed: Bool { reader.head.version == "2" }

    // MARK: Time

    /// The earliest moment at which a time limit could be passed.
    func nextDeadline(after now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        let idle: ContinuousClock.Instant = (lastProgress ?? now) + plan.idleTimeout
        return min(idle, plan.deadline ?? idle)
    }

    func timeout(at now: ContinuousClock.Instant) -> TransferFailure? {
        if let deadline = plan.deadline, deadline <= now {
            return TransferFailure(.timedOut, "the request passed its total time limit")
        }
        guard let lastProgress, lastProgress + plan.idleTimeout <= now else { return nil }
        return TransferFailure(.timedOut, "nothing moved within the idle time limit of \(plan.idleTimeout)")
    }

    // MARK: libcurl's callbacks

    func prepare(_ context: borrowing ClientContext) -> Bool {
        guard mayTryAgain() else { return false }
        guard let judge = gate.judge(forProxy: context.offersOnly(suite: EasyHandle.proxyMarkerSuite)) else {
            return stop(TransferFailure(.barred))
        }
        do { try context.install(judge) } catch { return stop(TransferFailure(.unavailable, error.description)) }
        return true
    }

    func mayRequest(on connection: ClientConnection?, localPort: Int32) -> Bool {
        guard mayTryAgain() else { return false }
        if !openedSockets.isEmpty {
            sockets?.add(oneOf: openedSockets, localPort: localPort)
            openedSockets = []
        } else if sockets?.isClosedByPeer(localPort: localPort) == true {
            return stop(TransferFailure(.closedBeforeUse, "the server closes each connection before it can be used"))
        }
        guard gate.admits(connection) else { return stop(TransferFailure(.barred)) }
        failure = nil
        uploaded = 0
        lastProgress = .now
        return true
    }

    /// libcurl silently starts over when a pooled connection dies, though the server may have acted on the request.
    func mayTryAgain() -> Bool {
        guard hasGoneOut, !plan.isRepeatable else { return true }
        let fault: String = "the connection closed before the answer, and a \(plan.method) is not sent twice"
        return stop(TransferFailure(.connectionLost, fault))
    }

    func note(socket: Int32, errno code: Int32) {
        guard socket < 0 else { return openedSockets.append(socket) }
        // A missing address family is no fault: libcurl goes on to the next address.
        guard [EMFILE, ENFILE, ENOBUFS, ENOMEM].contains(code) else { return }
        failure = TransferFailure(.unavailable, "can't open a socket: \(String(errno: code))")
    }

    func fill(_ buffer: UnsafeMutableRawBufferPointer) -> Int {
        let count: Int = plan.body?.dropFirst(uploaded).prefix(buffer.count).copyBytes(to: buffer) ?? 0
        uploaded += count
        lastProgress = .now
        return count
    }

    func receive(header line: UnsafeRawBufferPointer) -> Bool {
        do { try reader.read(line) } catch { return stop(error) }
        if reader.isComplete { lastProgress = .now }
        return true
    }

    func receive(body bytes: UnsafeRawBufferPointer) -> Bool {
        guard bytes.count <= plan.bodyLimit - body.count else {
            return stop(
                TransferFailure(.bodyTooLarge, "the response body passes the limit of \(plan.bodyLimit.byteSize)"))
        }
        body.append(bytes.bindMemory(to: UInt8.self))
        lastProgress = .now
        return true
    }

    private func stop(_ failure: TransferFailure) -> Bool {
        self.failure = failure
        return false
    }

    // MARK: The end

    func result(of code: CURLcode) -> Result<TransferResult, TransferFailure> {
        if code == CURLE_OK {
            guard reader.isComplete else {
                return .failure(TransferFailure(.connectionLost, "the connection closed within the response headers"))
            }
            return .success(TransferResult(head: reader.head, body: body))
        }
        if let failure { return .failure(failure) }
        // libcurl reports its limit on one header line as a lack of memory, and from 8.6 as CURLE_TOO_LARGE.
        if code == CURLE_OUT_OF_MEMORY || code.rawValue == 100, hasGoneOut, !reader.isComplete {
            return .failure(TransferFailure(.headersTooLarge, "a response header passes the limit of 100 KiB a line"))
        }
        return .failure(
            TransferFailure(
                code, message: handle?.errorMessage ?? "", proxyStatus: handle?.number(CURLINFO_HTTP_CONNECTCODE) ?? 0))
    }
}
