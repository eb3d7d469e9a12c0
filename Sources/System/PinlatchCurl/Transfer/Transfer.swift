import CPinlatchCurl
import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// One request and its response.
///
/// `@unchecked Sendable`: once it is submitted, only the engine's thread touches its variables.
final class Transfer: @unchecked Sendable {
    typealias Completion = Handover<Result<TransferResult, TransferFailure>>

    let plan: TransferPlan
    let pool: ConnectionPool
    /// Where a streamed body goes. Without one the body is collected.
    let channel: ResponseChannel?
    private let gate: any TransferGate
    private unowned let loop: EventLoop

    var completion: Completion?
    var handle: EasyHandle?
    var queue: OriginQueue?
    var sockets: SocketDirectory?
    /// It may be set before the transfer reaches the engine, by a task that was cancelled.
    var hasEnded: Bool = false

    /// Our own reason for stopping libcurl, which says more than its code does.
    private var failure: TransferFailure?
    private var openedSockets: [Int32] = []
    private(set) var hasGoneOut: Bool = false
    private var upload: (any UploadReader)?
    private var reader: ResponseHeadReader = .init()
    private var closure: ClosureWatch?
    private var body: Data = .init()
    private var counts: ByteCounts = .init()
    private var isNewConnection: Bool = false
    /// Whether its connection takes several requests at once; nil until it has one.
    private(set) var isMultiplexed: Bool?
    private(set) var clock: TransferClock

    init(_ plan: TransferPlan, in pool: ConnectionPool, gate: any TransferGate, on loop: EventLoop) {
        self.plan = plan
        self.pool = pool
        self.gate = gate
        self.loop = loop
        channel = plan.streamsResponse ? ResponseChannel() : nil
        clock = TransferClock(idleTimeout: plan.idleTimeout, deadline: plan.deadline)
    }

    /// When it last showed life. While it connects, libcurl's time limit answers for it.
    func lastActivity(at now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        hasGoneOut ? clock.lastProgress : now
    }

    // MARK: Connecting

    func start(on handle: EasyHandle, among sockets: SocketDirectory) {
        self.handle = handle
        self.sockets = sockets
        clock.start()
    }

    /// libcurl silently starts over when a pooled connection dies, though the server may have acted on the request.
    func mayTryAgain() -> Bool {
        guard hasGoneOut, !plan.isRepeatable else { return true }
        let what: String = plan.isIdempotent ? "streamed body" : plan.method
        return stop(
            TransferFailure(.connectionLost, "the connection closed before the answer, and a \(what) is not sent twice")
        )
    }

    func note(socket: Int32, errno code: Int32) {
        guard socket < 0 else { return openedSockets.append(socket) }
        // A missing address family is no fault: libcurl goes on to the next address.
        guard [EMFILE, ENFILE, ENOBUFS, ENOMEM].contains(code) else { return }
        failure = TransferFailure(.unavailable, "can't open a socket: \(String(errno: code))")
    }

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
        isNewConnection = !openedSockets.isEmpty
        if isNewConnection {
            sockets?.add(oneOf: openedSockets, localPort: localPort)
            openedSockets = []
        } else if sockets?.isClosedByPeer(localPort: localPort) == true {
            return stop(TransferFailure(.deadConnection, "the server closes each connection before it can be used"))
        }
        guard gate.admits(connection) else { return stop(TransferFailure(.barred)) }
        failure = nil
        hasGoneOut = true
        isMultiplexed = connection?.isHTTP2 == true
        counts = ByteCounts(expectedToSend: plan.body.map(\.length) ?? 0)
        upload = plan.body.map(makeReader)
        clock.noteProgress()
        return true
    }

    private func makeReader(for source: UploadSource) -> any UploadReader {
        switch source.content {
        case .pieces(let pieces):
            PieceReader(pieces)
        case .stream(let producer):
            StreamReader(length: source.length, producer: producer) { [loop, self] in loop.send(.resume(self)) }
        }
    }

    // MARK: Moving bytes

    /// False if the gate has withdrawn its leave, which is then the transfer's failure.
    func mayGoOn() -> Bool {
        if failure?.kind == .withdrawn { return false }
        guard hasGoneOut, let objection = gate.objection() else { return true }
        return stop(TransferFailure(.withdrawn, cause: objection))
    }

    func fill(_ buffer: UnsafeMutableRawBufferPointer) -> Int {
        guard mayGoOn() else { return Int(CURL_READFUNC_ABORT) }
        do {
            guard let count = try upload?.read(into: buffer) else {
                clock.waitForApp()
                return Int(CURL_READFUNC_PAUSE)
            }
            counts.sent += Int64(count)
            noteProgress()
            return count
        } catch {
            failure = error
            return Int(CURL_READFUNC_ABORT)
        }
    }

    func receive(header line: UnsafeRawBufferPointer) -> Bool {
        let wasComplete: Bool = reader.isComplete
        do { try reader.read(line) } catch { return stop(error) }
        guard reader.isComplete, !wasComplete else { return true }
        guard mayGoOn() else { return false }
        clock.noteHead()
        if plan.method != "HEAD", reader.head.endsWithConnection { closure = handle?.connection.map(ClosureWatch.init) }
        if plan.onProgress != nil { counts.expectedToReceive = reader.head.bodyLength(isDecoded: plan.decodesResponse) }
        if channel != nil { completion.take()?.resume(returning: .success(result(isWhole: false))) }
        return true
    }

    func receive(body bytes: UnsafeRawBufferPointer) -> Int {
        guard mayGoOn() else { return Int(CURL_WRITEFUNC_ERROR) }
        if let channel {
            guard channel.offer(bytes, onNews: { loop.announceSoon(channel) }) else {
                clock.waitForApp()
                return Int(CURL_WRITEFUNC_PAUSE)
            }
        } else if bytes.count <= plan.bodyLimit - body.count {
            body.append(bytes.bindMemory(to: UInt8.self))
        } else {
            failure = TransferFailure(.bodyTooLarge, "the response body passes the limit of \(plan.bodyLimit.byteSize)")
            return Int(CURL_WRITEFUNC_ERROR)
        }
        counts.received += Int64(bytes.count)
        noteProgress()
        return bytes.count
    }

    /// Goes on after the app has read or written. A direction that still has to wait pauses again.
    func resume() -> CURLcode {
        guard let handle else { return CURLE_OK }
        clock.noteProgress()
        let code: CURLcode = curl_easy_pause(handle.pointer, CURLPAUSE_CONT)
        // The handle has no connection: libcurl has just ended the transfer, and is about to say how.
        return code == CURLE_BAD_FUNCTION_ARGUMENT ? CURLE_OK : code
    }

    private func noteProgress() {
        clock.noteProgress()
        plan.onProgress?(counts)
    }

    private func stop(_ failure: TransferFailure) -> Bool {
        self.failure = failure
        return false
    }

    // MARK: The end

    func outcome(of code: CURLcode) -> Result<TransferResult, TransferFailure> {
        if let failure, code != CURLE_OK || failure.kind != .unavailable { return .failure(failure) }
        if code == CURLE_OK {
            guard reader.isComplete else {
                return .failure(TransferFailure(.connectionLost, "the connection closed within the response headers"))
            }
            guard closure?.sawCloseNotify != false else {
                let fault: String = "the body has no stated length and TLS was not closed in order, so it may be cut"
                return .failure(TransferFailure(.connectionLost, fault))
            }
            return .success(result(isWhole: true))
        }
        // libcurl reports its limit on one header line as a lack of memory, and from 8.6 as CURLE_TOO_LARGE.
        if code == CURLE_OUT_OF_MEMORY || code.rawValue == 100, hasGoneOut, !reader.isComplete {
            return .failure(TransferFailure(.headersTooLarge, "a response header passes the limit of 100 KiB a line"))
        }
        let reported = TransferFailure(
            code, message: handle?.errorMessage ?? "", proxyStatus: handle?.number(CURLINFO_HTTP_CONNECTCODE) ?? 0)
        // libcurl starts such a request over by itself on HTTP/1.1, but not on HTTP/2.
        let mayStartOver: Bool = plan.isRepeatable && hasGoneOut && !isNewConnection && reader.head.status == 0
        guard reported.kind == .connectionLost, isMultiplexed == true, mayStartOver, !reported.isStreamError else {
            return .failure(reported)
        }
        return .failure(TransferFailure(.deadConnection, reported.detail))
    }

    func end(with outcome: Result<TransferResult, TransferFailure>) {
        hasEnded = true
        upload = nil
        queue = nil
        completion.take()?.resume(returning: outcome)
        channel?.finish(outcome.map { _ in })
    }

    private func result(isWhole: Bool) -> TransferResult {
        var times = TransferResult.Times(head: clock.head, total: isWhole ? clock.elapsed : nil)
        if isNewConnection, let handle {
            times.nameLookup = handle.time(CURLINFO_NAMELOOKUP_TIME_T)
            times.connect = handle.time(CURLINFO_CONNECT_TIME_T)
            times.handshake = handle.time(CURLINFO_APPCONNECT_TIME_T)
        }
        return TransferResult(head: reader.head, body: .whole(body), times: times, isNewConnection: isNewConnection)
    }
}
