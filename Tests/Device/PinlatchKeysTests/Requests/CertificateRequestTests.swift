import Foundation
import PinlatchKeys
import PinlatchTestSupport
import Testing

@Suite(.enabled(if: Program.openssl.isUsable))
struct CertificateRequestTests {
    @Test(arguments: KeyPlace.usable)
    func aCAIssuesACertificateForTheKey(place: KeyPlace) async throws {
        try await place.withKey { key in
            let folder = try ScratchFolder()
            try await DeviceKey.generate(in: .software).write(to: folder.url.appending(path: "ca.key"))
            try await Program.openssl.output(
                ["req", "-x509", "-key", "ca.key", "-subj", "/CN=CA", "-out", "ca.pem"], in: folder.url)
            let request: CertificateRequest = try await key.certificateRequest(
                subject: "CN=till-7,O=Example", dnsNames: ["Bücher.example"], uris: ["spiffe://example.com/a,b"])
            let der: Data = try await Program.openssl.output(
                ["x509", "-req", "-CA", "ca.pem", "-CAkey", "ca.key", "-copy_extensions", "copy", "-outform", "DER"],
                input: Data(request.pemRepresentation.utf8), in: folder.url)
            let certificate = try X509Certificate(der: der)
            #expect(certificate.subject == "CN=till-7,O=Example")
            #expect(der.range(of: key.publicKey.derRepresentation) != nil)
            let names: Program.Outcome = try await Program.openssl.run(
                ["x509", "-inform", "DER", "-noout", "-ext", "subjectAltName"], input: der)
            #expect(names.output.hasSuffix(": \n    DNS:xn--bcher-kva.example, URI:spiffe://example.com/a,b\n"))
        }
    }

    /// Unless told not to, OpenSSL drops the zero bits at the end of a bit string.
    @Test func aSignatureThatEndsInZeroBitsVerifies() async throws {
        let key: DeviceKey = try await .generate(in: .software)
        var der = Data([1])
        for _ in 0..<200 where der[der.count - 1] & 3 != 0 {
            der = try await key.certificateRequest(subject: "CN=a").derRepresentation
        }
        #expect(try await inspect(der).contains("verify OK"))
        #expect(try await inspect(der.withBitFlipped(at: der.count - 1)).contains("verify failure"))
    }

    @Test(arguments: [
        ("CN=a,O=b", "CN=a,O=b"), ("/O=b/CN=a", "CN=a,O=b"), (" cn = a b , c=DE", "CN=a b,C=DE"),
        (#"CN=a\,b\+c\=d\\"#, #"CN=a\,b\+c=d\\"#), (#"/CN=a\/b, c"#, #"CN=a/b\, c"#), (#"CN=\C3\A9ü"#, "CN=éü"),
        ("CN=\\#a\\ ", "CN=\\#a\\ "), ("uid=7,DC=a,DC=b,2.5.4.5=9", "UID=7,DC=a,DC=b,serialNumber=9"),
    ])
    func aSubjectIsEncodedAsItIsWritten(subject: String, expected: String) async throws {
        let request: CertificateRequest = try await DeviceKey.generate(in: .software).certificateRequest(
            subject: subject)
        let text: String = try await inspect(request.derRepresentation)
        #expect(text.contains("Subject: \(expected)\n") && text.contains("verify OK"))
    }

    @Test func withNoSubjectTheAlternativeNamesAreCritical() async throws {
        let request: CertificateRequest = try await DeviceKey.generate(in: .software)
            .certificateRequest(subject: "", dnsNames: ["a.test"])
        #expect(try await inspect(request.derRepresentation).contains("Alternative Name: critical"))
    }

    @Test(arguments: [
        ("", "names nobody"), ("/", "names nobody"), ("till", "no ="), ("CN=a,", "no ="), ("CN=", "empty CN"),
        ("CN=a/O=b", "has = in"), ("/CN=a,O=b", "has = in"), ("CN=a+b", "has + in"), ("O=\"a\"", "has \" in"),
        ("CN=#0c0161", "has # in"), ("RSA=a", "unknown type"), ("CN=a\\", "ends with a backslash"),
        ("CN=a\\00b", "control character"), ("CN=\\ff", "not UTF-8"), ("C=Germany", "too long"), ("9.9=a", "can't add"),
    ])
    func aSubjectThatCouldBeMisreadIsRefused(subject: String, reason: String) async {
        await KeyError.Code.badArgument.expect(saying: reason) {
            try await DeviceKey.generate(in: .software).certificateRequest(subject: subject)
        }
    }

    @Test func aBadAlternativeNameIsRefused() async throws {
        let key: DeviceKey = try await .generate(in: .software)
        for (name, reason) in [
            ("a b", "not a host"), ("a\0.test", "not a host"), ("127.0.0.1", "is an address"),
            ("*.a.test", "has a wildcard, which a device's request"),
        ] {
            await KeyError.Code.badArgument.expect(saying: reason) {
                try await key.certificateRequest(subject: "CN=a", dnsNames: [name])
            }
        }
        for uri in ["", "till/7", "urn:", "urn:a\0b", "https://é.test"] {
            await KeyError.Code.badArgument.expect(saying: "absolute URI") {
                try await key.certificateRequest(subject: "CN=a", uris: [uri])
            }
        }
    }

    /// Both streams, since OpenSSL 3.0 gives its verdict on standard error, and exits with 0 whatever that is.
    private func inspect(_ der: Data) async throws -> String {
        let outcome: Program.Outcome = try await Program.openssl.run(
            ["req", "-inform", "DER", "-verify", "-noout", "-text", "-nameopt", "RFC2253,-esc_msb"], input: der)
        return outcome.output + outcome.errors
    }
}
