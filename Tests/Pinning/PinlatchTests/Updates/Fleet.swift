import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// An app whose bundled pins are wrong for its server, which also serves its updates.
struct Fleet: Sendable {
    let stage: Stage
    let key: UpdateSigningKey
    let server: TestServer
    let scratch: ScratchFolder
    private let served: Locked<Data?>

    init() throws {
        let served = Locked<Data?>(nil)
        (stage, key, scratch, self.served) = (try Stage(), try UpdateSigningKey(), try ScratchFolder(), served)
        server = try stage.server { request in
            guard request.path == "/update" else { return TestResponse(headers: ["Set-Cookie": "id=s3cret"]) }
            guard let envelope = served.current else { return TestResponse(status: 404) }
            let tag: String = "\"\(Array(envelope).hashValue)\""
            return request.header("If-None-Match") == tag
                ? TestResponse(status: 304) : TestResponse(headers: ["ETag": tag], body: envelope)
        }
    }

    var checks: [ReceivedRequest] { server.requests.filter { $0.path == "/update" } }
    var updateEvents: [TrustEvent.Kind] { stage.events.map(\.kind).filter { $0.rawValue.hasPrefix("update") } }

    var storedFile: URL {
        get throws {
            try #require(
                FileManager.default.contentsOfDirectory(at: scratch.url, includingPropertiesForKeys: nil).first
            ).appending(path: "update")
        }
    }

    func serve(_ envelope: Data?) { served.withLock { $0 = envelope } }

    func update(
        serial: Int, pin: SPKIHash? = nil, path: String = "/update", by signer: UpdateSigningKey? = nil,
        extra: String = ""
    ) throws -> Data {
        let signer: UpdateSigningKey = signer ?? key
        let address: URL = try server.url(host: api, path: path)
        return try signer.sign(
            plist: Self.plist(
                pins: [pin ?? stage.identity.key.hash], serial: serial, from: address, by: signer, extra: extra))
    }

    func client(
        serial: Int = 1, isStoring: Bool = true, trusting: [X509Certificate] = [],
        configure: (inout ClientConfiguration) -> Void = { _ in }
    ) throws -> PinnedClient {
        let plist: Data = Self.plist(
            pins: [try TestKey().hash], serial: serial, from: try server.url(host: api, path: "/update"), by: key)
        return try stage.client(TransportPolicy(plist: plist), trusting: trusting) {
            $0.updates = UpdateSettings(
                stateFolder: scratch.url, storesUpdates: isStoring, interval: nil, refreshesAfterRefusal: false)
            configure(&$0)
        }
    }

    /// It expires in thirty days.
    static func plist(pins: [SPKIHash], serial: Int, from url: URL, by key: UpdateSigningKey, extra: String = "")
        -> Data
    {
        Data(
            """
            <plist><dict><key>Pinlatch</key><dict>
            <key>Serial</key><integer>\(serial)</integer>
            <key>Expires</key><date>\((Date() + 30 * 86_400).timestamp)</date>
            <key>Updates</key><dict><key>URL</key><string>\(url)</string>
            <key>SigningKeys</key><array><string>\(key.publicKey)</string></array></dict>
            <key>Domains</key><dict><key>\(api)</key><dict>
            <key>Pins</key><array>\(pins.map { "<string>\($0)</string>" }.joined())</array></dict></dict>
            \(extra)</dict></dict></plist>
            """.utf8)
    }
}

extension ClientConfiguration {
    /// Takes over the event handler, and yields each event of a kind.
    mutating func watch(_ kind: TrustEvent.Kind) -> AsyncStream<TrustEvent> {
        let (events, sink) = AsyncStream<TrustEvent>.makeStream()
        onEvent = { if $0.kind == kind { sink.yield($0) } }
        return events
    }
}
