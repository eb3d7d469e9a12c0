import CPinlatchCurl
import PinlatchCurl
import PinlatchOpenSSL

/// Another's easy handle, with a gate in front of its connections.
///
/// `@unchecked Sendable`: only its `HookedMulti` and libcurl's callbacks touch it, one at a time.
final class HookedTransfer: EasyOptions, @unchecked Sendable {
    let pointer: UnsafeMutableRawPointer
    let overseer: any Overseer
    /// The owner's is left empty, so that it asks `curl_easy_strerror`, which the hook answers.
    private let errorBuffer: ErrorBuffer = .init()

    private var url: ParsedURL?
    private var hops: Int = 0
    private var wasSent: Bool = false

    // One attempt's.
    private(set) var generation: Int = 0
    private(set) var wasBarred: Bool = false
    private var clearance: Clearance?
    private var addresses: StringList?
    private var onAdmission: ((HookedTransfer) -> Void)?
    private var fault: TransferFailure?

    init(_ pointer: UnsafeMutableRawPointer, overseer: any Overseer) {
        self.pointer = pointer
        self.overseer = overseer
    }

    func beginHop() {
        url = text(CURLINFO_EFFECTIVE_URL).flatMap { try? ParsedURL($0) }
        hops += 1
        wasSent = false
        overseer.beginHop(to: url?.address)
    }

    /// `onAdmission` is called once, when the gate first lets the request go.
    func prepare(_ clearance: Clearance, generation: Int, onAdmission: @escaping (HookedTransfer) -> Void)
        throws(TransferFailure)
    {
        self.clearance = clearance
        self.generation = generation
        self.onAdmission = onAdmission
        wasBarred = false
        fault = nil
        let isCanonical: Bool = url?.address?.host == clearance.host
        guard let text = url?.text(withHost: clearance.host) else {
            throw TransferFailure(.unavailable, "libcurl can't use the URL with its host's canonical form")
        }
        // So that the host which was judged is the host that is reached. A new handle has had no other URL, and keeps
        // its own: newer libcurl reports that without the user's name and password.
        if hops > 1 || !isCanonical { try set(CURLOPT_URL, text) }
        try set(CURLOPT_FOLLOWLOCATION, false)
        try set(CURLOPT_FORBID_REUSE, false)
        try use(errorBuffer)
        try setConnectionSafeguards()
        try setGeneration(generation)
        try set(CURLOPT_PROXY, clearance.route.proxy ?? "")
        // Otherwise libcurl asks the proxy for an ftp URL by HTTP, and Foundation traps on the answer.
        try set(CURLOPT_HTTPPROXYTUNNEL, url?.address?.scheme != "http")
        if !clearance.route.allowsHTTP2 { try set(CURLOPT_HTTP_VERSION, pinlatch_http_1_1) }
        addresses = try StringList(clearance.route.addresses)
        try set(CURLOPT_RESOLVE, list: addresses)
        let status: Int32 = pinlatch_set_gate_callbacks(
            pointer, Unmanaged.passUnretained(self).toOpaque(),
            { _, context, owner in
                guard let context, let transfer = HookedTransfer.owning(owner),
                    transfer.prepare(ClientContext(borrowing: OpaquePointer(context)))
                else { return CURLE_ABORTED_BY_CALLBACK }
                return CURLE_OK
            },
            { owner, _, _, _, _ in
                HookedTransfer.owning(owner)?.mayRequest() == true ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT
            })
        guard status != 0 else { throw TransferFailure(.unavailable, "libcurl lacks a callback that Pinlatch needs") }
    }

    func objection() -> (any Error)? { clearance?.gate.objection() }

    /// libcurl 7 sends a stream's reset only with the connection's next request. If there is none, close it.
    func forbidReuse() { try? set(CURLOPT_FORBID_REUSE, true) }

    func failure(for code: CURLcode) -> TransferFailure? {
        guard code != CURLE_OK else { return nil }
        return fault
            ?? TransferFailure(
                code, message: errorBuffer.text, proxyStatus: number(CURLINFO_HTTP_CONNECTCODE),
                usesProxy: clearance?.route.proxy != nil)
    }

    /// Ends an attempt. Nil if it went well.
    func settle(after failure: TransferFailure?) -> Sequel? {
        clearance.take()?.gate.settle()
        // Only the owner could wind a body back.
        let mayRepeat: Bool = !wasSent || text(CURLINFO_EFFECTIVE_METHOD) == "GET"
        return failure.map { overseer.sequel(to: $0, wasSent: wasSent, mayRepeat: mayRepeat) }
    }

    private func prepare(_ context: borrowing ClientContext) -> Bool {
        do { try context.putUnder(clearance?.gate) } catch { fault = error }
        return fault == nil
    }

    private func mayRequest() -> Bool {
        guard clearance?.gate.admits(connection) == true else {
            wasBarred = true
            fault = TransferFailure(.barred)
            forbidReuse()
            return false
        }
        wasSent = true
        onAdmission.take()?(self)
        return true
    }

    private static func owning(_ owner: UnsafeMutableRawPointer?) -> HookedTransfer? {
        owner.map { Unmanaged<HookedTransfer>.fromOpaque($0).takeUnretainedValue() }
    }
}

extension ParsedURL {
    fileprivate var address: HopAddress? {
        guard let scheme = part(CURLUPART_SCHEME), let host = part(CURLUPART_HOST),
            let port = part(CURLUPART_PORT, flags: CURLU_DEFAULT_PORT)
        else { return nil }
        return HopAddress(scheme: scheme.lowercased(), host: host, port: port)
    }
}
