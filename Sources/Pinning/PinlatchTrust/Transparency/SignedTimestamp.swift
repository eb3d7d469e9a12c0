import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A version 1 signed certificate timestamp (RFC 6962 §3.2). Having one says nothing about its signature.
package struct SignedTimestamp {
    package let logID: Data
    /// Since 1970. Any value can arrive, so no arithmetic is done on it as an integer.
    package let milliseconds: UInt64
    package let extensions: Data
    private let algorithm: UInt64
    private let signature: Data

    /// SHA-256 with each of the two schemes that logs may use (RFC 6962 §2.1.4, RFC 5246 §7.4.1.4.1).
    private static let rsaAlgorithm: UInt64 = 0x0401
    private static let ecdsaAlgorithm: UInt64 = 0x0403
    private static let startOfYear10000: UInt64 = 253_402_300_800_000

    package init(_ serialized: Data) throws(MalformedBytes) {
        var reader = WireReader(serialized, of: "the SCT")
        let version: UInt64 = try reader.number(1, of: "its version")
        guard version == 0 else { throw MalformedBytes("its version, v\(version + 1), is unknown") }
        logID = try reader.bytes(32, of: "its log ID")
        milliseconds = try reader.number(8, of: "its time")
        extensions = try reader.sized(of: "its extension field")
        algorithm = try reader.number(2, of: "its algorithm")
        signature = try reader.sized(of: "its signature")
        try reader.expectEnd(of: "its signature")
    }

    var time: Date { Date(timeIntervalSince1970: Double(milliseconds) / 1000) }

    var timeText: String { milliseconds < Self.startOfYear10000 ? time.timestamp : "after the year 9999" }

    /// The entry's place in a static-ct log, which is extension 0 (c2sp.org/static-ct-api). It is only shown.
    package var leafIndex: UInt64? {
        var reader = WireReader(extensions, of: "an extension")
        while let type = try? reader.number(1), let value = try? reader.sized() {
            guard type == 0, value.count == 5 else { continue }
            var index = WireReader(value, of: "the index")
            return try? index.number(5)
        }
        return nil
    }

    /// Whether the holder of a key, given as SubjectPublicKeyInfo, signed this timestamp for the entry.
    package func isSigned(by logKey: Data, for entry: LogEntry) -> Bool {
        guard let key = try? AsymmetricKey(subjectPublicKeyInfo: logKey) else { return false }
        switch (key.kind, algorithm) {
        case (.rsa, Self.rsaAlgorithm), (.ellipticCurve, Self.ecdsaAlgorithm): break
        default: return false
        }
        // The version (v1) and the signature's type (certificate_timestamp) are both zero.
        var message = Data([0, 0]) + Data(bigEndian: milliseconds, width: 8) + entry.encoding
        message += Data(bigEndian: UInt64(extensions.count), width: 2) + extensions
        return key.verify(signature, of: message)
    }
}

/// What a log promised to publish: the `entry_type` and `signed_entry` of RFC 6962 §3.2.
package struct LogEntry {
    let encoding: Data

    /// For the SCTs that travel beside a certificate.
    package init(certificate: X509Certificate) throws(MalformedBytes) {
        encoding = try Data([0, 0]) + Self.vector(certificate.der)
    }

    /// For the SCTs inside a certificate. The issuer's key binds them to one CA.
    init(precertificateOf leaf: ParsedCertificate, issuer: ParsedCertificate) throws {
        encoding = try Data([0, 1]) + issuer.subjectPublicKeyInfo().sha256() + Self.vector(leaf.precertificateBody())
    }

    private static func vector(_ der: Data) throws(MalformedBytes) -> Data {
        guard der.count < 1 << 24 else { throw MalformedBytes("the certificate is too large for a log") }
        return Data(bigEndian: UInt64(der.count), width: 3) + der
    }
}
