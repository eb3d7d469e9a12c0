import Foundation
import PinlatchTestSupport
import PinlatchTrust
import Testing

/// An app's bundled policy at serial 3, with the operator's key and folder.
struct UpdateBench {
    static let url: String = "https://updates.test/app.json"

    let folder: ScratchFolder
    let key: UpdateSigningKey
    let bundled: TransportPolicy

    init() throws {
        folder = try ScratchFolder()
        key = try UpdateSigningKey()
        let keys: [UpdatePublicKey] = [try UpdateSigningKey().publicKey, key.publicKey]
        bundled = try TransportPolicy(
            updates: UpdateSource(url: try #require(URL(string: Self.url)), signingKeys: keys), serial: 3)
    }

    static func dict(_ key: String, _ contents: String) -> String { "<key>\(key)</key><dict>\(contents)</dict>" }
    static func string(_ key: String, _ text: String) -> String { "<key>\(key)</key><string>\(text)</string>" }
    static func array(_ key: String, _ texts: String...) -> String {
        "<key>\(key)</key><array>\(texts.map { "<string>\($0)</string>" }.joined())</array>"
    }

    func plist(
        serial: Int = 5, expires: String? = "2999-01-01", url: String? = Self.url, listing: UpdatePublicKey? = nil,
        own: String = "", beside: String = ""
    ) -> Data {
        let keys: String = Self.array("SigningKeys", "\(listing ?? key.publicKey)")
        let updates: String = url.map { Self.dict("Updates", Self.string("URL", $0) + keys) } ?? ""
        let order: String = "<key>Serial</key><integer>\(serial)</integer>"
        let end: String = expires.map { Self.string("Expires", $0) } ?? ""
        return Data("<plist><dict>\(Self.dict("Pinlatch", updates + order + end + own))\(beside)</dict></plist>".utf8)
    }

    @discardableResult
    func expectRejection(
        _ code: UpdateRejection.Code, of update: Data, over serial: Int = 0, isStored: Bool = false,
        from caller: SourceLocation = #_sourceLocation
    ) -> UpdateRejection? {
        let rejection: UpdateRejection? = #expect(throws: UpdateRejection.self, sourceLocation: caller) {
            try bundled.applying(update: update, over: serial, isStored: isStored)
        }
        #expect(rejection?.code == code, "\(rejection?.description ?? "")", sourceLocation: caller)
        return rejection
    }
}

/// An envelope as Foundation reads and writes it.
struct EnvelopeFields: Codable {
    var payloadType: String
    var payload: String
    var signatures: [[String: String]]

    init(_ json: Data) throws { self = try JSONDecoder().decode(Self.self, from: json) }

    func json() throws -> Data { try JSONEncoder().encode(self) }
    func plist() throws -> Data { try #require(Data(base64Encoded: payload)) }
}
