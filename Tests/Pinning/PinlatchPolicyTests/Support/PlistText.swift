import Foundation

/// A property list written as Swift literals. Unlike Foundation's writer, it keeps order and repeated keys.
struct PlistText: Sendable, ExpressibleByDictionaryLiteral, ExpressibleByArrayLiteral, ExpressibleByStringLiteral,
    ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral, CustomStringConvertible
{
    let xml: String

    init(xml: String) { self.xml = xml }
    init(_ text: String) { xml = "<string>\(text)</string>" }
    init(_ data: Data) { xml = "<data>\n\(data.base64EncodedString(options: .lineLength64Characters))\n</data>" }
    init(stringLiteral text: String) { self.init(text) }
    init(booleanLiteral flag: Bool) { xml = "<\(flag)/>" }
    init(integerLiteral number: Int) { xml = "<integer>\(number)</integer>" }
    init(arrayLiteral items: PlistText...) { xml = "<array>\n\(items.map { $0.xml + "\n" }.joined())</array>" }
    init(dictionaryLiteral entries: (String, PlistText)...) { self.init(entries: entries) }

    init(entries: [(String, PlistText)]) {
        xml = "<dict>\n\(entries.map { "<key>\($0)</key>\($1.xml)\n" }.joined())</dict>"
    }

    var description: String { xml.replacingOccurrences(of: "\n", with: "") }

    var document: String {
        """
        <?xml version="1.0" encoding="UTF-8"?>
        <!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
        <plist version="1.0">
        \(xml)
        </plist>

        """
    }

    var data: Data { Data(document.utf8) }

    static func date(_ text: String) -> Self { Self(xml: "<date>\(text)</date>") }
    static func ats(_ keys: Self) -> Self { ["NSAppTransportSecurity": keys] }
    static func exceptions(_ domains: Self) -> Self { ats(["NSExceptionDomains": domains]) }
    static func exception(_ keys: Self) -> Self { exceptions(["example.com": keys]) }
    static func pinnedDomains(_ domains: Self) -> Self { ats(["NSPinnedDomains": domains]) }
    static func trustKit(_ domains: Self) -> Self { ["TSKConfiguration": ["TSKPinnedDomains": domains]] }
    static func pinlatch(_ keys: Self) -> Self { ["Pinlatch": keys] }
    static func domains(_ domains: Self) -> Self { pinlatch(["Domains": domains]) }
    static func domain(_ keys: Self) -> Self { domains(["example.com": keys]) }
    static func pin(_ keys: Self) -> Self { domain(["Pins": [keys, hash(8), hash(9)]]) }
    static func hash(_ byte: UInt8) -> Self { Self(Data(repeating: byte, count: 32).base64EncodedString()) }
    static func identities(_ first: UInt8, _ second: UInt8) -> Self {
        [["SPKI-SHA256-BASE64": hash(first)], ["SPKI-SHA256-BASE64": hash(second)]]
    }

    static let hashes: Self = [hash(1), hash(2)]
    static let pinned: Self = ["Pins": hashes]
    static let leafPinned: Self = ["NSPinnedLeafIdentities": identities(1, 2)]
    static let trustKitPinned: Self = ["TSKPublicKeyHashes": hashes]
    static let http: Self = ["NSExceptionAllowsInsecureHTTPLoads": true]
    static let tls13: Self = ["NSExceptionMinimumTLSVersion": "TLSv1.3"]
}
