import Foundation
import PinlatchKeys
import PinlatchTestSupport
import PinlatchTrust
import Testing

/// OpenSSL writes each file with counts of 0x4000, which the tests then raise.
@Suite(.enabled(if: Program.openssl.isUsable)) struct DerivationLimitTests {
    private static let count: Data = .init([2, 2, 0x40, 0])
    private static let words: String = "more than 10,000,000 rounds"
    private let folder: ScratchFolder

    init() async throws {
        folder = try ScratchFolder()
        try await openssl("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=a -keyout k -out c")
    }

    @Test(arguments: ["-v2 aes256 -iter 16384", "-v1 PBE-SHA1-3DES -iter 16384", "-scrypt -scrypt_N 16384"])
    func aKeyThatWouldTakeTooLongIsRefused(scheme: String) async throws {
        let der: Data = try await openssl("pkcs8 -topk8 -in k -passout pass:1 -outform DER \(scheme)")
        let certificate = try Data(contentsOf: folder.url.appending(path: "c"))
        _ = try await load(der)
        _ = try ClientIdentity(certificates: certificate, privateKey: der, passphrase: "1")
        for number: [UInt8] in [[0x7f, 0xff, 0xff, 0xff], [0, 0x98, 0x96, 0x81], [1, 0, 0, 0, 0, 0, 0, 0, 0]] {
            let costly: Data = try #require(Self.variants(of: der, with: number).first)
            await KeyError.Code.badKey.expect(saying: Self.words) { try await load(costly) }
            expectRefusal { try ClientIdentity(certificates: certificate, privateKey: costly, passphrase: "1") }
        }
        // Its low 32 bits are 2^31 - 1.
        let negative: Data = try #require(Self.variants(of: der, with: [0xff, 0x7f, 0xff, 0xff, 0xff]).first)
        await KeyError.Code.badKey.expect(saying: "no whole private key") { try await load(negative) }
    }

    @Test(arguments: ["", "1"], ["AES-256-CBC", "PBE-SHA1-3DES"])
    func anArchivesThreeCountsShareTheLimit(passphrase: String, cipher: String) async throws {
        let der: Data = try await openssl(
            "pkcs12 -export -in c -inkey k -iter 16384 -keypbe \(cipher) -certpbe \(cipher) -passout pass:\(passphrase)"
        )
        _ = try ClientIdentity(pkcs12: der, passphrase: passphrase)
        // 10,000,000, which alone would pass.
        let variants: [Data] = Self.variants(of: der, with: [0, 0x98, 0x96, 0x80])
        #expect(variants.count == 3)
        for costly in variants { expectRefusal { try ClientIdentity(pkcs12: costly, passphrase: passphrase) } }
    }

    private func expectRefusal(_ read: () throws -> ClientIdentity) {
        let error: CertificateError? = #expect(throws: CertificateError.self) { try read() }
        #expect(error?.description.contains(Self.words) == true)
    }

    private func load(_ der: Data) async throws -> DeviceKey {
        let pem = SecretBytes(PEMBlock(label: "ENCRYPTED PRIVATE KEY", der: der).text)
        return try await DeviceKey(pemRepresentation: pem, in: .software, pin: SecretBytes("1"))
    }

    @discardableResult
    private func openssl(_ line: String) async throws -> Data {
        try await Program.openssl.output(line.components(separatedBy: " "), in: folder.url)
    }

    /// A copy of the DER for each count in it, with `number` in that one's place.
    private static func variants(of der: Data, with number: [UInt8]) -> [Data] {
        let bytes: [UInt8] = Array(der)
        guard bytes.count >= 2 else { return [] }
        let header: Int = bytes[1] < 0x80 ? 2 : 2 + Int(bytes[1] & 0x7f)
        guard header <= min(4, bytes.count) else { return [] }
        let length: Int = header == 2 ? Int(bytes[1]) : bytes[2..<header].reduce(0) { $0 << 8 | Int($1) }
        guard header + length <= bytes.count else { return [] }
        let (first, rest): (Data, Data) = (der.prefix(header + length), der.dropFirst(header + length))
        let inner: [Data] = first == count ? [Data(number)] : variants(of: first.dropFirst(header), with: number)
        let changed: [Data] = inner.map { element(bytes[0], $0) + rest }
        return changed + variants(of: rest, with: number).map { first + $0 }
    }

    private static func element(_ tag: UInt8, _ contents: Data) -> Data {
        let (high, low): (UInt8, UInt8) = (UInt8(contents.count >> 8), UInt8(contents.count & 0xff))
        let length: [UInt8] = high > 0 ? [0x82, high, low] : low >= 0x80 ? [0x81, low] : [low]
        return Data([tag] + length) + contents
    }
}
