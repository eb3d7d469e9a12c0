import Foundation

@testable import Pinlatch
@testable import PinlatchCurl
@testable import PinlatchOpenSSL
@testable import PinlatchPolicy
@testable import PinlatchTrust

extension FuzzTarget {
    static let url: FuzzTarget = .init(name: "url", length: 1200, words: ["url"], seeds: addresses) { input in
        let text = String(decoding: input, as: UTF8.self)
        _ = AddressRange(text)
        if let host = try accepted({ try HostName(text) }) {
            let again = try HostName(host.description)
            try require(again == host && again.address == host.address, "a canonical host stays as it is")
            try require(RequestTarget("https://" + urlHost(host)).origin.host == host, "a URL keeps its host")
        }
        guard let target = try accepted({ try RequestTarget(text) }) else { return false }
        let again = try RequestTarget(target.text)
        try require(again.origin == target.origin && again.resource == target.resource, "a URL reads the same twice")
        try require(target.text.utf8.allSatisfy { (0x21...0x7e).contains($0) }, "libcurl is given printable ASCII")
        return true
    }

    static let pins: FuzzTarget = .init(name: "pins", words: ["pem"], seeds: pinsAndKeys) { input in
        if let hash = try accepted({ try SPKIHash(String(decoding: input, as: UTF8.self)) }) {
            try require(hash.bytes.count == 32 && SPKIHash(hash.description) == hash, "a pin reads as it is printed")
        }
        for block in try accepted({ try PEMBlock.blocks(in: input) }) ?? [] {
            try require(!block.der.isEmpty, "a block has contents")
        }
        _ = try accepted { try RevocationList.all(in: input) }
        _ = try accepted { try ListedKey.all(in: input) }
        return try accepted({ try X509Certificate.all(in: input) }) != nil
    }

    static let timestamps: FuzzTarget = .init(name: "scts", length: 2048, words: ["scts"], seeds: timestampLists) {
        input in
        let lists: [TimestampList?] = [
            try accepted { try TimestampList(input) }, try accepted { try TimestampList(extensionValue: input) },
        ]
        for list in lists.compactMap(\.self) {
            try require((1...TimestampList.limit).contains(list.members.count), "a list is neither empty nor too long")
        }
        for member in lists.flatMap({ $0?.members ?? [] }) + [input] {
            guard let timestamp = try accepted({ try SignedTimestamp(member) }) else { continue }
            try require(timestamp.logID.count == 32 && !timestamp.timeText.isEmpty, "an SCT has a log and a time")
            try require(timestamp.leafIndex ?? 0 < 1 << 40, "an index has five bytes")
        }
        return lists.contains { $0 != nil }
    }

    static let headers: FuzzTarget = .init(name: "headers", length: 2048, words: ["headers"], seeds: responses) {
        input in
        let reader: ResponseHeadReader? = try accepted {
            var reader = ResponseHeadReader()
            for line in [UInt8](input).split(separator: 0x0a, omittingEmptySubsequences: false) {
                _ = try (line + [0x0a]).withUnsafeBytes { try reader.read($0) }
            }
            return reader
        }
        guard let reader, reader.isComplete else { return false }
        try require((200...999).contains(reader.head.status), "a complete head has a final status")
        try require(reader.head.bodyLength(isDecoded: true) ?? 0 >= 0, "a length is not negative")
        _ = reader.head.endsWithConnection
        for (name, _) in reader.head.fields { _ = reader.head.fields.values(for: name) }
        return true
    }

    private static func urlHost(_ host: HostName) -> String {
        Origin(isSecure: true, host: host, port: 443).hostLiteral
    }

    private static func pinsAndKeys() throws -> [Data] {
        try [".pem", ".cer", ".key"].flatMap { try Seeds.files(in: "TestCerts", endingIn: $0) }
            + Seeds.texts(
                Seeds.pin, "sha256//" + Seeds.pin, String(repeating: "0a", count: 32),
                String(repeating: "0A:", count: 31) + "ff", PEMBlock(label: "X509 CRL", der: Data([0x30, 0])).text)
    }

    private static func timestampLists() throws -> [Data] {
        let index: [UInt8] = [0, 8, 0, 0, 5, 0, 0, 0, 0, 9]
        let timestamp = Data(count: 41) + Data(index) + Data([4, 3, 0, 1, 0])
        let size = UInt8(timestamp.count)
        let list = Data([0, size + 2, 0, size]) + timestamp
        let wrapped = Data([4, size + 4]) + list
        let real: [Data] = try Seeds.files(in: Seeds.corpora + "/real-chains/chains", endingIn: ".pem").compactMap {
            try PEMBlock.blocks(in: $0).first.flatMap { try ParsedCertificate(der: $0.der).timestampExtension() }
        }
        return [timestamp, list, wrapped] + real
    }

    private static func addresses() -> [Data] {
        Seeds.texts(
            "https://API.example.com.:8443/a/b?c=d#e", "http://[::ffff:192.0.2.1]:80?x", "https://user@192.0.2.1/",
            "bücher.example", "xn--bcher-kva.example", "例え。テスト", "2001:db8:0:0:1::1", "10.0.0.0/8", "fc00::/7", "0x7f.1"
        )
    }

    private static func responses() -> [Data] {
        Seeds.texts(
            "HTTP/1.1 200 OK\r\nContent-Length: 5, 5\r\nX-Folded: a\r\n\tb\r\n\r\n",
            "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 304\r\nTransfer-Encoding: gzip, chunked\r\n\r\nA: b\r\n",
            "HTTP/2 204 \r\ncontent-encoding: br\r\nx-name: é\r\n\r\n")
    }
}
