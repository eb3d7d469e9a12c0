import FoundationEssentials
import PinlatchCurl
import PinlatchOpenSSL
import PinlatchSupport

/// Opens a link under the policy. libcurl finds the host and passes any proxy but an https one; the handshake is then
/// put to the same gate as a request's.
struct Dialler {
    struct Opened {
        let link: Link
        let tls: TLSDetails?
        let chosenProtocol: String?
    }

    let transport: Transport
    let limits: TimeLimits
    /// The end of the total time limit.
    var deadline: ContinuousClock.Instant?
    var protocols: [String] = []
    var preamble: (@Sendable (Preamble) async throws -> Void)?

    /// `start` is an https or http URL up to its path.
    func open(_ start: String) async throws -> Opened {
        var admission: Admission = try transport.admission(to: start, redirectedBy: [])
        admission.runsChecksOnWorkers = true
        var resending = Resending(isIdempotent: false, hasRepeatableBody: false)
        let handlers = HandlerQueue()
        while true {
            let gate: ConnectionGate
            do {
                gate = try admission.gate(
                    handlers: handlers, isLongLived: true, connectLimit: limits.connect, deadline: deadline)
            } catch {
                throw admission.conclude(error, wasSent: false)
            }
            do {
                let opened: Opened = try await attempt(admission, gate: gate)
                await handlers.drain()
                return opened
            } catch let failure as TransferFailure {
                gate.settle()
                await handlers.drain()
                try await admission.recover(from: failure, at: gate, resending: &resending, wasSent: false)
            }
        }
    }

    private func attempt(_ admission: Admission, gate: ConnectionGate) async throws -> Opened {
        let destination: Destination = admission.destination
        let secureProxy: ProxyServer? = destination.proxyServer.flatMap { $0.origin.isSecure ? $0 : nil }
        let end: ContinuousClock.Instant = gate.endOfWait
        let link: Link
        if let secureProxy {
            link = try await tunnel(through: secureProxy, admission, gate: gate, until: end)
        } else {
            link = try await dial(destination.origin, by: destination.transferRoute.proxy, admission, until: end)
        }
        if let preamble { try await Preamble.run(preamble, on: link, to: destination.origin.host, until: end) }
        if destination.origin.isSecure {
            try await link.secure(
                by: gate, as: destination.origin.host, offering: protocols, until: end, on: transport.executor)
        }
        let chosen: String? = try link.enter(gate, isSecure: destination.origin.isSecure)
        return Opened(link: link, tls: gate.report.details, chosenProtocol: chosen)
    }

    private func dial(_ origin: Origin, by proxy: String?, _ admission: Admission, until end: ContinuousClock.Instant)
        async throws(TransferFailure) -> Link
    {
        let route = TransferRoute(
            origin: "http://\(origin.authority)", proxy: proxy,
            addresses: admission.destination.transferRoute.addresses,
            allowsHTTP2: false)
        var plan = TransferPlan(along: route)
        plan.connectTimeout = limits.connect
        plan.idleTimeout = limits.connect
        plan.deadline = deadline
        return Link(over: try await transport.engine.dial(plan, in: admission.pool(for: .dials)))
    }

    /// libcurl can't hand over the TLS that it has with a proxy, so this one handshake and request are made here.
    private func tunnel(
        through proxy: ProxyServer, _ admission: Admission, gate: ConnectionGate, until end: ContinuousClock.Instant
    ) async throws -> Link {
        guard let judge = gate.judge(forProxy: true) else { throw TransferFailure(.barred) }
        let link: Link
        do { link = try await dial(proxy.origin, by: nil, admission, until: end) } catch {
            let isOfTheProxy: Bool = error.kind == .cannotConnect || error.kind == .hostNotFound
            throw isOfTheProxy ? TransferFailure(.proxy, "the proxy takes no connection: \(error.detail)") : error
        }
        try await link.secure(by: judge, as: proxy.origin.host, offering: [], until: end, on: transport.executor)
        let target: String = admission.destination.origin.authority
        var fields: HeaderFields = ["Host": target]
        fields["Proxy-Authorization"] = proxy.authorization
        // A byte at a time, since what follows the head is the origin's.
        let head: ResponseHead = try await link.exchange("CONNECT \(target)", fields, readingBy: 1, until: end).head
        guard (200..<300).contains(head.status) else {
            throw TransferFailure(.proxy, "the proxy answered CONNECT with status \(head.status)")
        }
        return link
    }
}

extension Link {
    /// Sends a request that hands the connection over to another protocol, and reads the head of its answer.
    func exchange(_ line: String, _ fields: HeaderFields, readingBy size: Int, until end: ContinuousClock.Instant)
        async throws -> (head: ResponseHead, rest: Data)
    {
        let lines: [String] = [line + " HTTP/1.1"] + fields.map { "\($0.name): \($0.value.withoutBlanks)" }
        try await write(Data((lines.joined(separator: "\r\n") + "\r\n\r\n").utf8), idleLimit: end - .now)
        var reader = ResponseHeadReader(allowsUpgrade: true)
        var pending = Data()
        while pending.count <= ResponseHeadReader.byteLimit {
            var bytes: Data
            switch try await read(upTo: size, until: end) {
            case .bytes(let more): bytes = more
            case .end: throw TransferFailure(.connectionLost, "the connection closed before the answer")
            case .silence: throw TransferFailure(.timedOut, "no answer came within the time limit")
            }
            while let lineEnd = bytes.firstIndex(of: UInt8(ascii: "\n")) {
                _ = try (pending + bytes[...lineEnd]).withUnsafeBytes { try reader.read($0) }
                pending = Data()
                bytes = bytes[lineEnd...].dropFirst()
                if reader.isComplete { return (reader.head, Data(bytes)) }
            }
            pending += bytes
        }
        throw TransferFailure(.headersTooLarge, "a response header passes \(ResponseHeadReader.byteLimit.byteSize)")
    }
}
