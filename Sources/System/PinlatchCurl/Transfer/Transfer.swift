import CPinlatchCurl
import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// One attempt at a request: it moves the bytes, and tells `TransferState` what has happened.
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
    /// Set from its arrival to its end.
    var queue: OriginQueue?
    /// Its index among the queue's running transfers.
    var place: Int = 0
    private(set) var handle: EasyHandle?
    private(set) var state: TransferState = .init()
    private(set) var clock: TransferClock
    /// After any failure libcurl may keep a flag, such as that of a refused stream, which would mislead the next transfer.
    private(set) var leftHandleClean: Bool = false
    /// A copy of the connection's descriptor, for the caller to own, if the plan was only to connect.
    private(set) var dialled: Int32?

    /// Our own reason for stopping libcurl, which says more than its code does.
    private var failure: TransferFailure?
    private var choice: ConnectionChoice = .init()
    private var openedSockets: [Int32] = []
    private var localPort: Int32 = 0
    private var stream: StreamRecord?
    private var upload: (any UploadReader)?
    /// The least that the socket has had left to send, since the upload last gave it more.
    private var unsent: Int = .max
    private var reader: ResponseHeadReader = .init()
    private var closure: ClosureWatch?
    private var body: Data = .init()
    private var counts: ByteCounts = .init()

    init(_ plan: TransferPlan, in pool: ConnectionPool, gate: any TransferGate, on loop: EventLoop) {
        self.plan = plan
        self.pool = pool
        self.gate = gate
        self.loop = loop
        channel = plan.streamsResponse ? ResponseChannel() : nil
        clock = TransferClock(idleTimeout: plan.idleTimeout, deadline: plan.deadline, uploads: plan.body != nil)
    }

    /// When it last showed life. While it connects, libcurl's time limit answers for it.
    func lastActivity(at now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        state.connection == nil ? now : clock.lastProgress
    }

    /// When a limit could next be passed, or the gate is due to be asked.
    func nextLook(after now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        let look: ContinuousClock.Instant = clock.nextLook(after: now)
        return plan.isLongLived ? min(look, now + SocketWatches.reviewInterval) : look
    }

    private var socket: Int32? { queue?.driver.multi.sockets.socket(localPort: localPort) }

    // MARK: Connecting

    func start(on handle: EasyHandle, _ choice: ConnectionChoice, at now: ContinuousClock.Instant) {
        handle.transfer = self
        self.handle = handle
        self.choice = choice
        state.start()
        clock.start(at: now)
    }

    func mayConnect() -> Bool {
        if state.mayConnect { return true }
        guard failure == nil else { return false }
        return stop(TransferFailure(.connectionLost, "the connection closed before the answer"))
    }

    func note(socket: Int32, errno code: Int32) {
        guard socket < 0 else {
            queue?.driver.multi.sockets.noteOpened(socket)
            return openedSockets.append(socket)
        }
        // A missing address family is no fault: libcurl goes on to the next address.
        guard [EMFILE, ENFILE, ENOBUFS, ENOMEM].contains(code) else { return }
        failure = TransferFailure(.unavailable, "can't open a socket: \(String(errno: code))")
    }

    func prepare(_ context: borrowing ClientContext) -> Bool {
        guard mayConnect() else { return false }
        do { try context.putUnder(gate) } catch { return stop(error) }
        return true
    }

    func mayRequest(on connection: ClientConnection?, localPort: Int32) -> Bool {
        guard mayConnect(), let queue else { return false }
        let isNew: Bool = !openedSockets.isEmpty
        self.localPort = localPort
        if isNew {
            queue.driver.multi.sockets.noteConnected(oneOf: openedSockets, localPort: localPort)
        } else if !plan.isRepeatable, queue.driver.multi.sockets.isClosedByPeer(localPort: localPort) {
            return stop(TransferFailure(.deadConnection, "the server closes each connection before it can be used"))
        }
        if plan.onlyConnects, let socket {
            let copy: Int32 = pinlatch_duplicate(socket)
            if copy < 0 { return stop(TransferFailure(.unavailable, "can't open a socket: \(String(errno: errno))")) }
            dialled = copy
        }
        guard gate.admits(connection) else {
            // Otherwise libcurl keeps an HTTP/2 connection open.
            try? handle?.set(CURLOPT_FORBID_REUSE, true)
            return stop(TransferFailure(.barred))
        }
        let isHTTP2: Bool = connection?.isHTTP2 == true
        // A failure on a new connection gets no second attempt, unless the log shows a reason for one.
        if isNew, isHTTP2 { try? handle?.setWatching(true) }
        if isHTTP2 { queue.driver.multi.sockets.gatherWrites(localPort: localPort) }
        failure = nil
        state.send(on: TransferState.Connection(isNew: isNew, isHTTP2: isHTTP2))
        if isNew || queue.state.sharing == .unknown {
            queue.state.connect(isHTTP2: isHTTP2)
            queue.driver.connected.append(queue)
        }
        if let source = plan.body {
            counts.expectedToSend = source.length
            upload = source.makeReader { [loop, self] in loop.send(.resume(self)) }
        } else {
            counts.expectedToSend = 0
        }
        clock.noteProgress()
        return true
    }

    func hear(_ news: StreamNews) {
        var record: GoAwayRecord? { handle?.connection.flatMap(GoAwayRecord.of) }
        switch news {
        case .opened(let id): stream = record.map { StreamRecord(id: id, connection: $0) }
        case .goAway(let lastID): if let record { record.lastID = min(lastID, record.lastID) }
        case .refused: stream?.isRefused = true
        case .needsHTTP1: failure = failure ?? TransferFailure(.wrongVersion, "the server requires HTTP/1.1")
        }
    }

    // MARK: Moving bytes

    /// False if the gate has withdrawn its leave, which is then the transfer's failure.
    func mayGoOn() -> Bool {
        if failure?.kind == .withdrawn { return false }
        guard state.connection != nil, let objection = gate.objection() else { return true }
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
            unsent = .max
            noteProgress()
            return count
        } catch {
            failure = error
            return Int(CURL_READFUNC_ABORT)
        }
    }

    /// The kernel takes megabytes of an upload at once, and libcurl says nothing while a slow server reads them.
    func noteDraining(at now: ContinuousClock.Instant) {
        guard counts.sent > 0, unsent > 0, let socket else { return }
        let left = Int(pinlatch_unsent_bytes(socket))
        if unsent != .max, left < unsent { clock.noteDraining(at: now) }
        unsent = min(unsent, left)
    }

    func receive(header line: UnsafeRawBufferPointer) -> Bool {
        let kind: ResponseHeadReader.Line
        do { kind = try reader.read(line) } catch {
            noteAnswer()
            return stop(error)
        }
        switch kind {
        case .field: break
        case .status: noteAnswer()
        case .endOfInterim: clock.noteProgress()
        case .endOfHead: return receiveHead()
        }
        return true
    }

    private func noteAnswer() {
        guard case .sent(let connection) = state.phase else { return }
        state.receive()
        if connection.isHTTP2 { queue?.driver.unfinishedHeads.append(self) }
    }

    private func receiveHead() -> Bool {
        guard mayGoOn() else { return false }
        clock.noteHead()
        if plan.method != "HEAD", reader.head.endsWithConnection { closure = handle?.connection.map(ClosureWatch.init) }
        counts.expectedToReceive = reader.head.bodyLength(isDecoded: plan.libcurlDecodes)
        if channel != nil { settle(.success(result(isWhole: false))) }
        return true
    }

    /// libcurl 7 hands over 16 KiB of an HTTP/2 head at a time, and waits for the socket before it hands over more.
    func fetchRestOfHead(from multi: MultiHandle) {
        for _ in 0..<ResponseHeadReader.byteLimit / (16 << 10) {
            guard !reader.isComplete, reader.head.status != 0, let socket else { return }
            multi.act(on: socket, flags: CURL_CSELECT_IN)
        }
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
        guard code == CURLE_OK else {
            let reported: TransferFailure = failure(for: code)
            return isEarlyAnswer(despite: reported) ? .success(result(isWhole: true)) : .failure(reported)
        }
        leftHandleClean = true
        guard let cut else { return .success(result(isWhole: true)) }
        return .failure(TransferFailure(.connectionLost, cut))
    }

    /// Why a reply that libcurl calls whole is not.
    private var cut: String? {
        guard reader.isComplete else { return "the connection closed within the response headers" }
        if closure?.sawCloseNotify == false {
            return "the body has no stated length and TLS was not closed in order, so it may be cut"
        }
        guard let length = counts.expectedToReceive, counts.received < length, reader.head.hasBody,
            plan.method != "HEAD"
        else { return nil }
        return "the body ended after \(counts.received) of its stated \(length) bytes"
    }

    /// A server may answer an upload early, and then reset the stream with no error (RFC 9113 §8.1). libcurl 7 fails
    /// on its next write.
    private func isEarlyAnswer(despite failure: TransferFailure) -> Bool {
        guard state.connection?.isHTTP2 == true, upload != nil, failure.kind == .connectionLost, cut == nil else {
            return false
        }
        // That is the one such failure for which libcurl gives no message.
        let endedCleanly: Bool = failure.code == CURLE_HTTP2_STREAM && handle?.errorMessage.isEmpty == true
        return endedCleanly || (reader.head.status >= 300 && counts.expectedToReceive != nil)
    }

    private func failure(for code: CURLcode) -> TransferFailure {
        // libcurl reports its limit on one header line as a lack of memory, and from 8.6 as CURLE_TOO_LARGE.
        if code == CURLE_OUT_OF_MEMORY || code.rawValue == 100, state.connection != nil, !reader.isComplete {
            return TransferFailure(.headersTooLarge, "a response header passes the limit of 100 KiB a line")
        }
        if code == CURLE_HTTP2_STREAM, upload != nil, !reader.isComplete, handle?.errorMessage.isEmpty == true {
            var lost = TransferFailure(
                .connectionLost, "the server answered before the upload's end, and libcurl 7 lost the answer")
            lost.code = code
            return lost
        }
        let reported = TransferFailure(
            code, message: handle?.errorMessage ?? "", proxyStatus: handle?.number(CURLINFO_HTTP_CONNECTCODE) ?? 0,
            usesProxy: plan.route.proxy != nil)
        guard choice.couldOfferHTTP2, reported.suggestsHTTP2Only, reader.head.status == 0 else { return reported }
        return TransferFailure(.wrongVersion, reported.detail)
    }

    /// Adds what only this transfer knows: how far it came.
    func completing(_ failure: TransferFailure) -> TransferFailure {
        var failure: TransferFailure = failure
        let asksForHTTP1: Bool = failure.kind == .wrongVersion && state.connection?.isHTTP2 == true
        failure.delivery = state.delivery(
            isDisowned: asksForHTTP1 || stream?.isDisowned == true, isReset: failure.isStreamError)
        if reader.isComplete { failure.partial = result(isWhole: false) }
        return failure
    }

    func ending(after failure: TransferFailure, at now: ContinuousClock.Instant) -> OriginState.Ending {
        let bad: OriginState.Ending = .badConnection(generation: choice.generation)
        switch (failure.kind, state.phase) {
        case (.wrongVersion, _): return .wrongVersion(needed: choice.couldOfferHTTP2 ? .http2 : .http1)
        case (.deadConnection, _): return bad
        case (.barred, _) where openedSockets.isEmpty: return bad
        case (.connectionLost, .sent(let connection)) where !connection.isNew && !connection.isHTTP2: return bad
        // A NAT may have forgotten the connection. An app's own time limit shows here as a late cancellation.
        case (.timedOut, .sent): return bad
        case (.cancelled, .sent) where clock.hasWaitedLong(at: now): return bad
        default: return state.connection == nil ? .neverConnected : .ordinary
        }
    }

    func end(with outcome: Result<TransferResult, TransferFailure>) {
        state.end()
        upload = nil
        queue = nil
        handle = nil
        settle(outcome)
        channel?.finish(outcome.map { _ in })
    }

    private func settle(_ outcome: Result<TransferResult, TransferFailure>) {
        guard let completion = completion.take() else { return }
        gate.settle()
        completion.resume(returning: outcome)
    }

    private func result(isWhole: Bool) -> TransferResult {
        let isNew: Bool = state.connection?.isNew == true
        var times = TransferResult.Times(head: clock.head, total: isWhole ? clock.elapsed : nil)
        if isNew, let handle {
            times.nameLookup = handle.time(CURLINFO_NAMELOOKUP_TIME_T)
            times.connect = handle.time(CURLINFO_CONNECT_TIME_T)
            times.handshake = handle.time(CURLINFO_APPCONNECT_TIME_T)
        }
        return TransferResult(
            head: reader.head, body: .whole(isWhole ? body : Data()), times: times, isNewConnection: isNew)
    }
}

/// A request's HTTP/2 stream.
private struct StreamRecord {
    let id: Int
    let connection: GoAwayRecord
    var isRefused: Bool = false

    var isDisowned: Bool { isRefused || id > connection.lastID }
}

/// The highest stream that the server of one connection may have processed.
private final class GoAwayRecord {
    var lastID: Int = .max

    static func of(_ connection: ClientConnection) -> GoAwayRecord? {
        if let known = connection.streamNotes as? GoAwayRecord { return known }
        let record = GoAwayRecord()
        return connection.attach(streamNotes: record) ? record : nil
    }
}
