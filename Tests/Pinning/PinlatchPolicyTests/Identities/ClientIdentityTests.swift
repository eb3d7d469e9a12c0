import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ClientIdentityTests {
    private let root: TestAuthority
    private let issuer: TestAuthority
    private let device: TestIdentity

    init() throws {
        root = try TestAuthority()
        issuer = try root.intermediate().intermediate()
        device = try issuer.issueClient()
    }

    private var chain: Data { Data(device.chainPEM.utf8) }

    private func expectError(
        _ words: String, from caller: SourceLocation = #_sourceLocation, _ read: () throws -> ClientIdentity
    ) {
        let text: String =
            #expect(throws: CertificateError.self, sourceLocation: caller) { try read() }?.description ?? ""
        #expect(text.contains(words), sourceLocation: caller)
        #expect(
            !text.contains("sesame") && !text.contains(device.key.der.base64EncodedString().prefix(60).suffix(12)),
            sourceLocation: caller)
    }

    private func openssl(_ command: String) async throws -> Data {
        let folder = try ScratchFolder()
        defer { withExtendedLifetime(folder) {} }
        try folder.write("key", device.key.pem)
        try folder.write("chain", chain)
        return try await Program.openssl.output(command.split(separator: " ").map(String.init), in: folder.url)
    }

    /// A text file as editors and other tools leave it.
    private func savedForms(of text: String) throws -> [Data] {
        [
            text, "\u{FEFF}" + text, text.replacing("\n", with: "\r\n"), text.replacing("\n", with: " \n\t"),
            "Bag Attributes\n    friendlyName: é\n" + text.dropLast(),
        ].map { Data($0.utf8) } + [try #require(text.data(using: .utf16))]
    }

    @Test func oneFileMayHoldEverythingInAnyOrderAndEncoding() throws {
        let backwards: String = device.chain.reversed().map(\.pem).joined()
        for text in [device.key.pem + device.chainPEM, backwards + device.key.pem + device.certificate.pem] {
            for file in try savedForms(of: text) {
                #expect(try ClientIdentity(certificates: file, privateKey: file).chain == device.chain)
            }
        }
        #expect(
            try ClientIdentity(certificates: device.certificate.der, privateKey: device.key.der).chain == [
                device.certificate
            ])
    }

    @Test(.enabled(if: Program.openssl.isUsable), arguments: ["ec -in key", "ec -in key -outform der"])
    func aKeyMayBeInItsAlgorithmsOwnForm(command: String) async throws {
        var key: Data = try await openssl(command)
        if !command.hasSuffix("der") { key = try await openssl("ecparam -name prime256v1") + key }
        #expect(try ClientIdentity(certificates: chain, privateKey: key).chain == device.chain)
    }

    @Test(
        .enabled(if: Program.openssl.isUsable),
        arguments: ["pkcs8 -topk8", "pkcs8 -topk8 -scrypt", "pkcs8 -topk8 -outform der", "ec -aes256", "ec -des3"])
    func anEncryptedKeyNeedsItsPassphrase(command: String) async throws {
        let key: Data = try await openssl(command + " -in key -passout pass:sesame-é")
        let isText: Bool = !command.hasSuffix("der")
        if command.hasPrefix("ec") {
            let pasted = Data(String(decoding: key, as: UTF8.self).replacing("\n", with: "\u{A0}\n").utf8)
            #expect(
                try ClientIdentity(certificates: chain, privateKey: pasted, passphrase: "sesame-é").chain
                    == device.chain)
        }
        for file in isText ? try savedForms(of: String(decoding: key + chain, as: UTF8.self)) : [key] {
            let identity = try ClientIdentity(
                certificates: isText ? file : chain, privateKey: file, passphrase: "sesame-é")
            #expect(identity.chain == device.chain)
        }
        expectError("is encrypted") { try ClientIdentity(certificates: chain, privateKey: key) }
        for wrong in ["", "sesame", String(repeating: "x", count: 5000)] {
            expectError("is wrong") { try ClientIdentity(certificates: chain, privateKey: key, passphrase: wrong) }
        }
    }

    @Test(
        .enabled(if: Program.openssl.isUsable), arguments: ["", "sesame-é"],
        ["", " -certpbe PBE-SHA1-3DES -keypbe PBE-SHA1-3DES -macalg sha1"])
    func pkcs12IsRead(passphrase: String, options: String) async throws {
        let file: Data = try await openssl("pkcs12 -export -in chain -inkey key -passout pass:\(passphrase)\(options)")
        #expect(try ClientIdentity(pkcs12: file, passphrase: passphrase).chain == device.chain)
        expectError("is wrong") { try ClientIdentity(pkcs12: file, passphrase: "sesame") }
        expectError("is wrong") { try ClientIdentity(pkcs12: file, passphrase: passphrase + "\0x") }
        expectError("not PKCS #12") { try ClientIdentity(pkcs12: file.dropLast(), passphrase: passphrase) }
        expectError("ClientIdentity(pkcs12:") { try ClientIdentity(certificates: file, privateKey: file) }
        if !passphrase.isEmpty { expectError("give its passphrase") { try ClientIdentity(pkcs12: file) } }
    }

    @Test(
        .enabled(if: Program.openssl.isUsable),
        arguments: [("-nokeys", "no private key"), ("-nocerts", "no certificate")])
    func halfAPKCS12FileIsAnError(option: String, words: String) async throws {
        let file: Data = try await openssl("pkcs12 -export -in chain -inkey key -passout pass:sesame \(option)")
        expectError(words) { try ClientIdentity(pkcs12: file, passphrase: "sesame") }
    }

    /// Where the machine's OpenSSL loads its legacy provider, the file is simply read.
    @Test(.enabled(if: Program.openssl.isUsable))
    func anRC2FileIsReadOrComesWithAMendThatWorks() async throws {
        let file: Data = try await openssl("pkcs12 -export -legacy -in chain -inkey key -passout pass:sesame")
        do { #expect(try ClientIdentity(pkcs12: file, passphrase: "sesame").chain == device.chain) } catch {
            #expect("\(error)".contains("openssl pkcs12 -legacy -in FILE"))
        }
        let pem: Data = try await Program.openssl.output(
            ["pkcs12", "-legacy", "-passin", "pass:sesame", "-passout", "pass:sesame"], input: file)
        #expect(try ClientIdentity(certificates: pem, privateKey: pem, passphrase: "sesame").chain == device.chain)
    }

    @Test func aFileThatIsNotTheKeyIsAnError() throws {
        let pem: String = device.key.pem
        let cases: [(String, String)] = [
            (try TestKey().pem, "not the key of the certificate CN=device"), (issuer.key.pem, "not the key of"),
            (try TestKey(.ed25519).pem, "not the key of"), ("", "no private key found"),
            (device.chainPEM, "no private key found"), (pem + pem, "holds 2 private keys"),
            (String(pem.prefix(120)), "cut or damaged"), (pem.replacing("MIG", with: "M!G"), "cut or damaged"),
            (pem.replacing("PRIVATE", with: "OPENSSH PRIVATE"), "ssh-keygen"),
        ]
        for (key, words) in cases {
            expectError(words) { try ClientIdentity(certificates: chain, privateKey: Data(key.utf8)) }
        }
        expectError("no certificate found") { try ClientIdentity(certificates: Data(pem.utf8), privateKey: chain) }
        for count in 0..<device.key.der.count {
            expectError("private key") {
                try ClientIdentity(certificates: chain, privateKey: device.key.der.prefix(count))
            }
        }
    }

    @Test(arguments: [TestKey.Algorithm.rsa(bits: 1024), .p224, .secp256k1, .ed448])
    func aKeyOutsideTheRulesIsAnError(algorithm: TestKey.Algorithm) throws {
        expectError("key is not allowed") { try ClientIdentity(reading: issuer.issueClient(key: TestKey(algorithm))) }
    }

    @Test func aChainThatNoHandshakeWouldSendIsAnError() throws {
        expectError("SHA-256 or stronger") { try ClientIdentity(reading: issuer.issueClient(signature: .sha1)) }
        let many: [X509Certificate] = try (0..<16).map { _ in try TestAuthority().certificate }
        expectError("limit of 16") { try ClientIdentity(reading: device.sending(many)) }
        expectError("needs a certificate") { try ClientIdentity(chain: []) { digest, _ in digest } }
        expectError("this is Ed25519") {
            try ClientIdentity(chain: issuer.issueClient(key: TestKey(.ed25519)).chain) { digest, _ in digest }
        }
    }

    @Test func descriptionsAndMirrorsShowOnlyCertificates() throws {
        let identity = try ClientIdentity(reading: device)
        #expect(String(reflecting: identity) == "ClientIdentity(CN=device, \(device.key.hash))")
        #expect(Mirror(reflecting: identity).children.map(\.label) == ["chain"])
    }
}
